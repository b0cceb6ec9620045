// What the GPU's search kernels share. A row is one satellite at one Doppler frequency, and has
// components x blocks transforms.
#ifndef GNSSLAB_SEARCH_ROW_H
#define GNSSLAB_SEARCH_ROW_H

#include <gnuradio/gnsslab/search.h>
#include <gnuradio/gnsslab/small_dft.h>

namespace gnsslab {

// Mirrored by SHAPE in compute/search/cuda.py.
struct Shape {
    i32 bins;
    i32 blocks;
    i32 components;
    i32 dopplers;
    i32 lone_period;
};

// `turns` lies between -1 and 1.
GNSSLAB_INLINE float2 turned(float2 x, float turns) {
    float2 phasor;
    __sincosf(6.28318531f * turns, &phasor.y, &phasor.x);
    return times(x, phasor);
}

// The spectrum of one transform's correlation.
struct Product {
    const float2* spectrum;
    const float2* replica;
    int shift;
    float drift;

    GNSSLAB_INLINE float2 shifted(int bin, int bins) const {
        const int from = bin + shift;
        return __ldg(spectrum + (from < bins ? from : from - bins));
    }

    GNSSLAB_INLINE float2 drifted(float2 x, int bin, int bins) const {
        const float turns = drift * (2 * bin < bins ? bin : bin - bins);
        return turned(x, turns - rintf(turns));
    }

    template <bool Drifts> GNSSLAB_INLINE float2 at(int bin, int bins) const {
        const float2 product = times(shifted(bin, bins), __ldg(replica + bin));
        return Drifts ? drifted(product, bin, bins) : product;
    }
};

GNSSLAB_INLINE Product product_of(const Shape& shape, int row, int transform, const float2* spectra,
                                  const float2* replicas, const i32* satellites,
                                  const DopplerBin* dopplers) {
    const int block = transform % shape.blocks, component = transform / shape.blocks;
    const DopplerBin doppler = dopplers[row % shape.dopplers];
    const i64 bins = shape.bins;
    return {spectra + (doppler.spectrum * shape.blocks + block) * bins,
            replicas + (satellites[row / shape.dopplers] * shape.components + component) * bins,
            doppler.shift, doppler.drift * block};
}

// One thread's part of a row's peak and moments.
struct Summary {
    float sum = 0, squares = 0;
    u64 best = 0;

    // Returns what the rest of a lone period adds to a lag's power.
    GNSSLAB_INLINE float join(float2 head, float2 tail) {
        const float gain = joining_gain(head.x, head.y, tail.x, tail.y);
        sum -= gain;
        return tail.x * tail.x + tail.y * tail.y + gain;
    }

    GNSSLAB_INLINE void add(int lag, float power) {
        sum += power;
        squares += power * power;
        best = max(best, static_cast<u64>(__float_as_uint(power)) << 32 | lag);
    }

    // Every thread of a warp calls this. `row` starts as zeros.
    GNSSLAB_INLINE void add_to(RowStats& row) {
        for (int distance = 16; distance; distance /= 2) {
            sum += __shfl_xor_sync(~0u, sum, distance);
            squares += __shfl_xor_sync(~0u, squares, distance);
            best = max(best, __shfl_xor_sync(~0u, best, distance));
        }
        if (threadIdx.x % 32 == 0) {
            atomicMax(reinterpret_cast<u64*>(&row), best);
            atomicAdd(&row.sum, static_cast<double>(sum));
            atomicAdd(&row.sum_of_squares, static_cast<double>(squares));
        }
    }
};

} // namespace gnsslab

#endif
