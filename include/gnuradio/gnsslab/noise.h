// Counter-based noise: the random bits of sample n depend on the seed and n alone.
#ifndef GNSSLAB_NOISE_H
#define GNSSLAB_NOISE_H

#include <gnuradio/gnsslab/portable.h>

namespace gnsslab {

template <typename Word> GNSSLAB_INLINE void threefry_round(Word& a, Word& b, int rotation) {
    a += b;
    b = ((b << rotation) | (b >> (32 - rotation))) ^ a;
}

template <int Group, typename Word>
GNSSLAB_INLINE void threefry_group(Word& a, Word& b, const u32 (&key)[3]) {
    threefry_round(a, b, Group % 2 ? 13 : 17);
    threefry_round(a, b, Group % 2 ? 15 : 29);
    threefry_round(a, b, Group % 2 ? 26 : 16);
    threefry_round(a, b, Group % 2 ? 6 : 24);
    a += key[Group % 3];
    b += key[(Group + 1) % 3] + Group;
}

// Threefry-2x32-20 (Salmon et al., SC11). It needs no multiplier, so it vectorises everywhere.
// It turns a counter's low and high words, or vectors of them, into a radius and an angle.
template <typename Word> GNSSLAB_INLINE void scramble(u64 seed, Word& a, Word& b) {
    const u32 low = static_cast<u32>(seed), high = static_cast<u32>(seed >> 32);
    const u32 key[3] = {low, high, 0x1BD11BDAu ^ low ^ high};
    a += key[0];
    b += key[1];
    threefry_group<1>(a, b, key);
    threefry_group<2>(a, b, key);
    threefry_group<3>(a, b, key);
    threefry_group<4>(a, b, key);
    threefry_group<5>(a, b, key);
}

// Uniform on (0, 1], so that its logarithm is finite.
GNSSLAB_INLINE float to_uniform(u32 bits) {
    return (static_cast<float>(static_cast<i32>(bits >> 1)) + 0.5f) * (1.0f / 2147483648.0f);
}

} // namespace gnsslab

#endif
