// The output formats.
#ifndef GNSSLAB_SAMPLE_FORMAT_H
#define GNSSLAB_SAMPLE_FORMAT_H

#include <gnuradio/gnsslab/portable.h>

namespace gnsslab {

// Each value is the size of one complex sample in bytes.
enum class Format : i32 { cf32 = 8, ci16 = 4, ci8 = 2 };

GNSSLAB_INLINE bool beyond_full_scale(float re, float im) {
    return (re > 1.0f) | (re < -1.0f) | (im > 1.0f) | (im < -1.0f);
}

template <typename Part> constexpr float full_scale = (1 << (8 * sizeof(Part) - 1)) - 1;
// 1.5 * 2^23: adding it rounds to a whole number, and leaves that in the sum's low bits.
constexpr float rounder = 12582912.0f;

} // namespace gnsslab

#endif
