// Conversion of samples to the output formats.
#ifndef GNSSLAB_SAMPLE_FORMAT_H
#define GNSSLAB_SAMPLE_FORMAT_H

#include <gnuradio/gnsslab/portable.h>

namespace gnsslab {

// Each value is the size of one complex sample in bytes.
enum class Format : i32 { cf32 = 8, ci16 = 4, ci8 = 2 };

GNSSLAB_INLINE bool beyond_full_scale(float re, float im) {
    return (re > 1.0f) | (re < -1.0f) | (im > 1.0f) | (im < -1.0f);
}

template <typename Integer> GNSSLAB_INLINE Integer quantise(float value) {
    constexpr float full_scale = (1 << (8 * sizeof(Integer) - 1)) - 1;
    constexpr float rounder = 12582912.0f; // 1.5 * 2^23: adding it rounds to a whole number
    value = value > 1.0f ? 1.0f : value;
    value = value < -1.0f ? -1.0f : value;
    return static_cast<Integer>(static_cast<i32>((value * full_scale + rounder) - rounder));
}

} // namespace gnsslab

#endif
