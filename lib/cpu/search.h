// The CPU back end's correlators for acquisition.
#ifndef GNSSLAB_CPU_SEARCH_H
#define GNSSLAB_CPU_SEARCH_H

#include <gnuradio/gnsslab/search.h>

namespace gnsslab::cpu {

// Mirrors the arrays of compute/search/cpu.py, which lays out those that are tiled.
struct Search {
    const Complex* spectra;   // [class][block][bin]
    const float* replicas;    // [satellite][component][tiled bin]
    const float* first_turns; // [tiled bin]: the twiddles after the first pass
    const Complex* roots;     // the bins / lanes roots of unity
    const i32* lag_rows;      // where the FFT leaves each vector of lags
    i32 bins;                 // a power of two: two code periods
    i32 blocks;
    i32 components;
    bool lone_period;
};

// Fills stats[0], stats[stride], ... for `count` satellites from `first` on.
using RowKernel = void(const Search& search, const DopplerBin& doppler, int first, int count,
                       RowStats* stats, int stride);

// Correlates `count` samples, their carrier taken off, with the replica at some lags: lag j uses
// replica[n + lags - 1 - j]. The replica must be readable for 64 values beyond those.
using NearbyKernel = void(const Complex* samples, int count, const float* replica, int lags,
                          u32 phase, u32 phase_step, Complex* sums);

// Of a period, each short enough to ignore the Doppler error within it.
constexpr int period_parts = 8;

struct Prompts {
    Complex parts[period_parts];
    float weight;
};

// Sums over the periods, each of which has had its parts added up at one Doppler error.
struct DopplerFit {
    float energy, weighted_energy;
    Complex weighted_squares;
};

// Tries the errors first, first + step, ..., in cycles a period.
using DopplerKernel = void(const Prompts* periods, int period_count, double first, double step,
                           int count, DopplerFit* fits);

// Mirrors the arguments of power_spectrum in compute/search/spectrum.py.
struct Blocks {
    const Complex* samples;
    i64 count, block_step;
    i64 length, sample_step;
    const float* window; // or none
    const float* first_turns;
    const Complex* roots;
    const i32* lag_rows;
    int bins;
};

using SpectrumKernel = void(const Blocks& blocks, float* spectrum);

struct Extent {
    u32 largest;    // a magnitude's bits, among which NaN sorts above infinity
    double sums[2]; // of the even values, and of the odd
};

using ExtentKernel = Extent(const float* values, int count);

namespace portable {
RowKernel search_rows;
NearbyKernel correlate_nearby;
DopplerKernel fit_dopplers;
SpectrumKernel power_spectrum;
ExtentKernel extent;
} // namespace portable
namespace avx2 {
RowKernel search_rows;
NearbyKernel correlate_nearby;
DopplerKernel fit_dopplers;
SpectrumKernel power_spectrum;
ExtentKernel extent;
} // namespace avx2
namespace avx512 {
RowKernel search_rows;
NearbyKernel correlate_nearby;
DopplerKernel fit_dopplers;
SpectrumKernel power_spectrum;
ExtentKernel extent;
} // namespace avx512

} // namespace gnsslab::cpu

#endif
