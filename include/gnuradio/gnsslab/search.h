// What both back ends' acquisition kernels take and give. Mirrored in compute/search/grid.py.
#ifndef GNSSLAB_SEARCH_H
#define GNSSLAB_SEARCH_H

#include <gnuradio/gnsslab/portable.h>

namespace gnsslab {

struct Complex {
    float re, im;
};

// A Doppler frequency, as a shift of one of a few spectra mixed by fractions of a bin.
struct DopplerBin {
    i32 spectrum;
    i32 shift;   // in [0, bins)
    float drift; // code Doppler: turns of phase for each signed bin and block
};

// Of one satellite's power at one Doppler frequency, over all lags.
struct RowStats {
    i32 lag; // with `peak` above it, the pair orders as one 64-bit integer
    float peak;
    double sum;
    double sum_of_squares;
};

// A signal that is known to within a few lags, and about a cycle a period.
struct Cell {
    double lag;     // samples to the start of a code period
    double doppler; // cycles in a code period
    i64 satellite;
};

// How the samples are summed around a cell, into [cell][period][part][lag].
struct SumShape {
    i64 count;             // of the samples
    double carrier_cycles; // in a code period
    i32 period_samples;
    i32 components; // of each satellite's replica, of which the first is used
    i32 periods;    // the first of which begins before the samples do
    i32 parts;      // of a period
    i32 lags;       // 1 or nearby_lags, with the cell's in the middle
};

[[maybe_unused]] constexpr int nearby_lags = 17; // CUDA kernels get it as a macro

GNSSLAB_INLINE double received_period(const SumShape& shape, const Cell& cell) {
    return shape.period_samples * (1 - cell.doppler / shape.carrier_cycles);
}

GNSSLAB_INLINE double period_start(const SumShape& shape, const Cell& cell, int period) {
    return cell.lag + received_period(shape, cell) * (period - 1);
}

// The first sample of a part of the period that begins at `start`.
GNSSLAB_INLINE i64 part_edge(const SumShape& shape, i64 start, i64 part) {
    const i64 edge = start + part * shape.period_samples / shape.parts;
    return edge < 0 ? 0 : edge < shape.count ? edge : shape.count;
}

// In 2^-32 turns.
GNSSLAB_INLINE u32 carrier_phase(const SumShape& shape, const Cell& cell, i64 sample) {
    return static_cast<u32>(llround(cell.doppler * sample / shape.period_samples * 4294967296.0));
}

// A lone period of signal holds the head of one code period and the tail of another, perhaps with
// a sign change between them. This is what the better sign adds to their separate powers.
template <typename T> GNSSLAB_INLINE T joining_gain(T head_re, T head_im, T tail_re, T tail_im) {
    const T dot = 2.0f * (head_re * tail_re + head_im * tail_im);
    return dot < 0.0f ? -dot : dot;
}

} // namespace gnsslab

#endif
