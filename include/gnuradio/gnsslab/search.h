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

// A lone period of signal holds the head of one code period and the tail of another, perhaps with
// a sign change between them. This is what the better sign adds to their separate powers.
template <typename T> GNSSLAB_INLINE T joining_gain(T head_re, T head_im, T tail_re, T tail_im) {
    const T dot = 2.0f * (head_re * tail_re + head_im * tail_im);
    return dot < 0.0f ? -dot : dot;
}

} // namespace gnsslab

#endif
