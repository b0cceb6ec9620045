// A vector type for this instruction set, and branch-free maths that the compiler can vectorise.
#ifndef GNSSLAB_CPU_VECTOR_MATH_H
#define GNSSLAB_CPU_VECTOR_MATH_H

#include <gnuradio/gnsslab/portable.h>

namespace gnsslab::cpu::GNSSLAB_ISA {

constexpr int lanes = GNSSLAB_LANES;
typedef float Floats __attribute__((vector_size(lanes * sizeof(float))));

GNSSLAB_INLINE Floats load(const float* from) {
    Floats values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

GNSSLAB_INLINE void store(float* to, Floats values) {
    __builtin_memcpy(to, &values, sizeof values);
}

template <typename To, typename From> GNSSLAB_INLINE To bit_cast(From from) {
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

// Good to 2e-7. Taylor series about the nearest half turn.
GNSSLAB_INLINE float sine(u32 turns) {
    const u32 sign = (turns + 0x40000000u) & 0x80000000u;
    const float x = static_cast<float>(static_cast<i32>(turns - sign)) * 1.46291808e-9f;
    const float xx = x * x;
    float series = -1.0f / 39916800;
    series = series * xx + 1.0f / 362880;
    series = series * xx - 1.0f / 5040;
    series = series * xx + 1.0f / 120;
    series = series * xx - 1.0f / 6;
    return bit_cast<float>(bit_cast<u32>(x + x * xx * series) ^ sign);
}

GNSSLAB_INLINE float cosine(u32 turns) {
    return sine(turns + 0x40000000u);
}

// For positive, normal x: the exponent, then the atanh series on a mantissa in [0.707, 1.414).
GNSSLAB_INLINE float logarithm(float x) {
    const i32 bits = bit_cast<i32>(x);
    const i32 exponent = (bits - 0x3F3504F3) >> 23;
    const float mantissa = bit_cast<float>(bits - exponent * (1 << 23));
    const float s = (mantissa - 1.0f) / (mantissa + 1.0f);
    const float ss = s * s;
    const float series = 2.0f + ss * (2.0f / 3 + ss * (2.0f / 5 + ss * (2.0f / 7)));
    return static_cast<float>(exponent) * 0.693147181f + s * series;
}

} // namespace gnsslab::cpu::GNSSLAB_ISA

#endif
