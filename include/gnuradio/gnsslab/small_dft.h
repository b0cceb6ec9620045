// Inverse DFTs of a few points, in one GPU thread's registers. Every loop unrolls, so that indices
// and roots of unity are constants.
#ifndef GNSSLAB_SMALL_DFT_H
#define GNSSLAB_SMALL_DFT_H

namespace gnsslab {

GNSSLAB_INLINE float2 times(float2 a, float2 b) {
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

template <int N> struct Roots {
    float re[N] = {}, im[N] = {};

    // By the series for exp(ix), since sin and cos are not constexpr.
    __device__ constexpr Roots() {
        for (int k = 0; k < N; ++k) {
            double sums[4] = {}, term = 1;
            for (int n = 0; n < 40; ++n) {
                sums[n % 4] += term;
                term *= 6.283185307179586 * k / N / (n + 1);
            }
            re[k] = static_cast<float>(sums[0] - sums[2]);
            im[k] = static_cast<float>(sums[1] - sums[3]);
        }
    }
};

// Returns the factor that is split off first, or n for a prime.
__device__ constexpr int first_factor(int n) {
    int factor = n > 4 && n % 4 == 0 ? 4 : 2;
    while (n % factor)
        ++factor;
    return factor;
}

// Outputs k and N - k share their products.
template <int N> GNSSLAB_INLINE void odd_dft(float2 (&v)[N]) {
    constexpr Roots<N> roots;
    const float2 first = v[0];
    float2 sums[N / 2], differences[N / 2];
#pragma unroll
    for (int n = 1; n <= N / 2; ++n) {
        sums[n - 1] = make_float2(v[n].x + v[N - n].x, v[n].y + v[N - n].y);
        differences[n - 1] = make_float2(v[n].x - v[N - n].x, v[n].y - v[N - n].y);
        v[0] = make_float2(v[0].x + sums[n - 1].x, v[0].y + sums[n - 1].y);
    }
#pragma unroll
    for (int k = 1; k <= N / 2; ++k) {
        float2 even = first, odd = make_float2(0, 0);
#pragma unroll
        for (int n = 1; n <= N / 2; ++n) {
            const float cosine = roots.re[n * k % N], sine = roots.im[n * k % N];
            even = make_float2(even.x + cosine * sums[n - 1].x, even.y + cosine * sums[n - 1].y);
            odd.x -= sine * differences[n - 1].y;
            odd.y += sine * differences[n - 1].x;
        }
        v[k] = make_float2(even.x + odd.x, even.y + odd.y);
        v[N - k] = make_float2(even.x - odd.x, even.y - odd.y);
    }
}

template <int N> GNSSLAB_INLINE void dft(float2 (&v)[N]) {
    constexpr int P = first_factor(N), Q = N / P;
    if constexpr (N == 2) {
        const float2 a = v[0], b = v[1];
        v[0] = make_float2(a.x + b.x, a.y + b.y);
        v[1] = make_float2(a.x - b.x, a.y - b.y);
    } else if constexpr (Q == 1) {
        odd_dft(v);
    } else {
        constexpr Roots<N> roots;
        float2 rows[P][Q];
#pragma unroll
        for (int j = 0; j < Q; ++j) {
            float2 column[P];
#pragma unroll
            for (int k = 0; k < P; ++k)
                column[k] = v[j + Q * k];
            dft(column);
#pragma unroll
            for (int k = 0; k < P; ++k) {
                const float2 x = column[k], root = make_float2(roots.re[j * k], roots.im[j * k]);
                rows[k][j] = j * k == 0       ? x
                             : 4 * j * k == N ? make_float2(-x.y, x.x)
                                              : times(x, root);
            }
        }
#pragma unroll
        for (int k = 0; k < P; ++k) {
            dft(rows[k]);
#pragma unroll
            for (int m = 0; m < Q; ++m)
                v[k + P * m] = rows[k][m];
        }
    }
}

} // namespace gnsslab

#endif
