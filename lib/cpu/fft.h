// Pieces of an inverse FFT on whole vectors. It leaves its output in a scrambled order, which a
// search, unlike a library, can afford.
#ifndef GNSSLAB_CPU_FFT_H
#define GNSSLAB_CPU_FFT_H

#include "cpu/vector_math.h"

#include <gnuradio/gnsslab/search.h>

#include <utility>

namespace gnsslab::cpu::GNSSLAB_ISA {

struct Complexes {
    Floats re, im;
};

template <typename Factor> GNSSLAB_INLINE Complexes times(const Complexes& a, const Factor& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

constexpr int bit_reversed(int index, int size) {
    return size == 1 ? 0 : (index & 1) * size / 2 + bit_reversed(index / 2, size / 2);
}

// An inverse DFT across N vectors, N up to 16. Output k lands at bit_reversed(k, N).
template <int N> GNSSLAB_INLINE void butterflies(Complexes* v) {
    if constexpr (N > 1) {
        constexpr float c1 = 0.923879533f, c2 = 0.707106781f, c3 = 0.382683432f;
        constexpr Complex roots[8] = {{1, 0}, {c1, c3},  {c2, c2},  {c3, c1},
                                      {0, 1}, {-c3, c1}, {-c2, c2}, {-c1, c3}};
#pragma GCC unroll 8
        for (int i = 0; i < N / 2; ++i) {
            const Complexes a = v[i], b = v[i + N / 2];
            v[i] = {a.re + b.re, a.im + b.im};
            if (i == 0)
                v[i + N / 2] = {a.re - b.re, a.im - b.im};
            else if (4 * i == N)
                v[i + N / 2] = {b.im - a.im, a.re - b.re};
            else
                v[i + N / 2] = times({a.re - b.re, a.im - b.im}, roots[16 * i / N]);
        }
        butterflies<N / 2>(v);
        butterflies<N / 2>(v + N / 2);
    }
}

template <int Half, int... Lane>
GNSSLAB_INLINE Floats interleave(Floats a, Floats b, std::integer_sequence<int, Lane...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, (Half * lanes / 2 + Lane / 2 + Lane % 2 * lanes)...);
#else
    typedef i32 Mask __attribute__((vector_size(sizeof(Floats))));
    return __builtin_shuffle(a, b, Mask{(Half * lanes / 2 + Lane / 2 + Lane % 2 * lanes)...});
#endif
}

GNSSLAB_INLINE void transpose(Floats (&v)[lanes]) {
    constexpr std::make_integer_sequence<int, lanes> each{};
#pragma GCC unroll 4
    for (int width = 1; width < lanes; width *= 2) {
        Floats next[lanes];
#pragma GCC unroll 8
        for (int i = 0; i < lanes / 2; ++i) {
            next[2 * i] = interleave<0>(v[i], v[i + lanes / 2], each);
            next[2 * i + 1] = interleave<1>(v[i], v[i + lanes / 2], each);
        }
#pragma GCC unroll 16
        for (int i = 0; i < lanes; ++i)
            v[i] = next[i];
    }
}

template <int Radix, bool Last>
GNSSLAB_INLINE void pass(Complexes* rows, i64 stride, const Complex* roots, i64 root_step) {
    for (i64 i = 0; i < stride; ++i) {
        Complexes v[Radix];
#pragma GCC unroll 8
        for (int j = 0; j < Radix; ++j)
            v[j] = rows[i + j * stride];
        butterflies<Radix>(v);
        rows[i] = v[0];
#pragma GCC unroll 8
        for (int j = 1; j < Radix; ++j)
            rows[i + j * stride] =
                Last ? v[j] : times(v[j], roots[i * root_step * bit_reversed(j, Radix)]);
    }
}

// An inverse DFT down `count` rows, a power of two from 16 up, in place and in bit-reversed order.
// It goes depth first, so that all but the first pass or two stay in the nearest cache.
static void transform_rows(Complexes* rows, i64 count, const Complex* roots, i64 root_step) {
    if (count == 16) {
        pass<4, false>(rows, 4, roots, root_step);
        for (int j = 0; j < 4; ++j)
            pass<4, true>(rows + 4 * j, 1, roots, 0);
        return;
    }
    pass<8, false>(rows, count / 8, roots, root_step);
    for (int j = 0; j < 8; ++j) {
        Complexes* part = rows + j * (count / 8);
        if (count == 64)
            pass<8, true>(part, 1, roots, 0);
        else if (count == 32)
            pass<4, true>(part, 1, roots, 0);
        else
            transform_rows(part, count / 8, roots, 8 * root_step);
    }
}

GNSSLAB_INLINE Complexes load_row(const float* rows, i64 row) {
    return {load(rows + 2 * row * lanes), load(rows + (2 * row + 1) * lanes)};
}

// The inverse DFT of a tiled spectrum: tile t holds `lanes` vectors, the jth of which starts at bin
// j * rows + t * lanes and is input(t * lanes, j). The first pass works across a tile and
// transposes it, after which each lane is a transform of its own. Lags m * lanes onwards end up in
// the vector whose index is m with its bits reversed. compute/tiled_fft.py makes the tables.
template <typename Input>
GNSSLAB_INLINE void transform_tiles(const Input& input, i64 rows, const float* first_turns,
                                    const Complex* roots, Complexes* out) {
    for (i64 tile = 0; tile < rows; tile += lanes) {
        Complexes v[lanes];
#pragma GCC unroll 16
        for (int j = 0; j < lanes; ++j)
            v[j] = input(tile, j);
        butterflies<lanes>(v);
        Floats re[lanes], im[lanes];
#pragma GCC unroll 16
        for (int j = 0; j < lanes; ++j) {
            const Complexes turned =
                times(v[bit_reversed(j, lanes)], load_row(first_turns, tile + j));
            re[j] = turned.re;
            im[j] = turned.im;
        }
        transpose(re);
        transpose(im);
#pragma GCC unroll 16
        for (int j = 0; j < lanes; ++j)
            out[tile + j] = {re[j], im[j]};
    }
    transform_rows(out, rows, roots, 1);
}

// Memory that a thread keeps between tasks, since fresh pages cost as much as the transforms.
// Not std::vector, whose code the linker would share between instruction sets.
class Scratch {
  public:
    ~Scratch() {
        delete[] items;
    }
    Complexes* reserve(i64 count) {
        if (count > size) {
            Complexes* larger = new Complexes[count];
            delete[] items;
            items = larger;
            size = count;
        }
        return items;
    }

  private:
    Complexes* items = nullptr;
    i64 size = 0;
};

} // namespace gnsslab::cpu::GNSSLAB_ISA

#endif
