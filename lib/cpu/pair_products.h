// The one operation of the render kernel that a compiler does not find by itself.
#ifndef GNSSLAB_CPU_PAIR_PRODUCTS_H
#define GNSSLAB_CPU_PAIR_PRODUCTS_H

#include "cpu/vector_math.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace gnsslab::cpu::GNSSLAB_ISA {

typedef i32 Integers __attribute__((vector_size(lanes * sizeof(i32))));

// For each lane, a pair of 16-bit integers times the low and high halves of `weights`, summed.
GNSSLAB_INLINE Integers pair_products(const i16* pairs, u32 weights) {
    Integers a;
    __builtin_memcpy(&a, pairs, sizeof a);
    const Integers b = Integers{} + static_cast<i32>(weights);
#if GNSSLAB_LANES == 16
    return bit_cast<Integers>(_mm512_madd_epi16(bit_cast<__m512i>(a), bit_cast<__m512i>(b)));
#elif GNSSLAB_LANES == 8
    return bit_cast<Integers>(_mm256_madd_epi16(bit_cast<__m256i>(a), bit_cast<__m256i>(b)));
#elif defined(__x86_64__)
    return bit_cast<Integers>(_mm_madd_epi16(bit_cast<__m128i>(a), bit_cast<__m128i>(b)));
#elif defined(__aarch64__)
    const int16x8_t x = bit_cast<int16x8_t>(a), y = bit_cast<int16x8_t>(b);
    return bit_cast<Integers>(
        vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
#else
    return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
}

} // namespace gnsslab::cpu::GNSSLAB_ISA

#endif
