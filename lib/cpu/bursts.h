// The burst receiver's kernels. compute/bursts/ lays their arrays out.
#ifndef GNSSLAB_CPU_BURSTS_H
#define GNSSLAB_CPU_BURSTS_H

#include <gnuradio/gnsslab/search.h>

namespace gnsslab::cpu {

constexpr int floor_lags = 64; // share a threshold
constexpr int most_row_hits = 128;

struct HeadSearch {
    const float* first_turns;
    const Complex* roots;
    const i32* lag_rows;
    i32 bins;
    i32 segment; // the length of each of a band's [lanes][re, im] runs of bins
    i32 rows;    // frequencies
    i32 row_bins;
    i32 floors; // the lags searched, over floor_lags
};

// A cell over its threshold, with its neighbours. Those beyond the outer rows are zero.
struct Hit {
    i32 task, row, lag;
    Complex cells[3][3]; // [row][lag]
};

// Returns how many hits it wrote: most_row_hits for each row at most.
using HeadKernel = i64(const HeadSearch& search, const float* band, const float* replica,
                       const float* thresholds, Hit* hits);

struct Symbol {
    double start;  // of its first chip, in samples. Sample n covers n - 0.5 to n + 0.5
    double cycles; // the carrier's phase there
    double cycles_per_sample;
    i64 first_chip; // in the code
};

struct Despreading {
    const Complex* samples; // taken as zero beyond their ends
    i64 sample_count;
    const float* code; // levels, readable for a symbol beyond any first chip
    double chip_samples;
    i32 symbol_chips;
    i32 reach; // quarters of a chip, either way
};

// Fills 2 * reach + 1 sums, early to late, and returns the energy of the middle one's chips.
using DespreadKernel = float(const Despreading& job, const Symbol& symbol, Complex* sums);

namespace portable {
HeadKernel search_head;
DespreadKernel despread;
} // namespace portable
namespace avx2 {
HeadKernel search_head;
DespreadKernel despread;
} // namespace avx2
namespace avx512 {
HeadKernel search_head;
DespreadKernel despread;
} // namespace avx512

} // namespace gnsslab::cpu

#endif
