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

constexpr int nearby_lags = 17;

// Correlates `count` samples, their carrier taken off, with the replica at 17 lags: lag j uses
// replica[n + 16 - j]. The replica must be readable for 64 values beyond those.
using NearbyKernel = void(const Complex* samples, int count, const float* replica, u32 phase,
                          u32 phase_step, Complex* sums);

namespace portable {
RowKernel search_rows;
NearbyKernel correlate_nearby;
} // namespace portable
namespace avx2 {
RowKernel search_rows;
NearbyKernel correlate_nearby;
} // namespace avx2
namespace avx512 {
RowKernel search_rows;
NearbyKernel correlate_nearby;
} // namespace avx512

} // namespace gnsslab::cpu

#endif
