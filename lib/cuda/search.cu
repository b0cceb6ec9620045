// The two ends of a batched FFT search: products in, and each row's peak and moments out.
// A row is one satellite at one Doppler frequency, and has components x blocks transforms.
#include <gnuradio/gnsslab/search.h>

namespace gnsslab {

constexpr int block_threads = 256;
constexpr int thread_items = 4;

// Mirrored by SHAPE in compute/search/cuda.py.
struct Shape {
    i32 bins;
    i32 blocks;
    i32 components;
    i32 dopplers;
    i32 lone_period;
};

// The grid is (row's transform, tile of bins).
extern "C" __global__ void __launch_bounds__(block_threads)
    multiply(const Shape shape, i32 first_row, const float2* __restrict__ spectra,
             const float2* __restrict__ replicas, const i32* __restrict__ satellites,
             const DopplerBin* __restrict__ dopplers, float2* __restrict__ products) {
    const int block = blockIdx.x % shape.blocks;
    const int component = blockIdx.x / shape.blocks % shape.components;
    const int row = first_row + blockIdx.x / shape.blocks / shape.components;
    const DopplerBin doppler = dopplers[row % shape.dopplers];
    const i64 bins = shape.bins;
    spectra += (doppler.spectrum * shape.blocks + block) * bins;
    replicas += (satellites[row / shape.dopplers] * shape.components + component) * bins;
    products += blockIdx.x * bins;

#pragma unroll
    for (int i = 0; i < thread_items; ++i) {
        const int bin = (blockIdx.y * thread_items + i) * block_threads + threadIdx.x;
        if (bin >= shape.bins)
            return;
        const int shifted = bin + doppler.shift;
        const float2 x = spectra[shifted < shape.bins ? shifted : shifted - shape.bins];
        const float2 c = replicas[bin];
        const float turns = doppler.drift * block * (2 * bin < shape.bins ? bin : bin - shape.bins);
        float sine, cosine;
        __sincosf(6.28318531f * (turns - rintf(turns)), &sine, &cosine);
        const float re = x.x * c.x - x.y * c.y, im = x.x * c.y + x.y * c.x;
        products[bin] = make_float2(re * cosine - im * sine, re * sine + im * cosine);
    }
}

// The grid is (row, tile of lags). `stats` starts as zeros.
extern "C" __global__ void __launch_bounds__(block_threads)
    fold(const Shape shape, i32 first_row, const float2* __restrict__ correlations,
         RowStats* stats) {
    const int lags = shape.bins / 2, transforms = shape.components * shape.blocks;
    const int first_lag = blockIdx.y * thread_items * block_threads + threadIdx.x;
    correlations += static_cast<i64>(blockIdx.x) * transforms * shape.bins;

    float power[thread_items] = {};
    float sum = 0, squares = 0;
    for (int t = 0; t < transforms; ++t, correlations += shape.bins) {
#pragma unroll
        for (int i = 0; i < thread_items; ++i) {
            const int lag = first_lag + i * block_threads;
            if (lag >= lags)
                continue;
            const float2 head = correlations[lag];
            power[i] += head.x * head.x + head.y * head.y;
            if (shape.lone_period) {
                const float2 tail = correlations[lag + lags];
                const float gain = joining_gain(head.x, head.y, tail.x, tail.y);
                power[i] += tail.x * tail.x + tail.y * tail.y + gain;
                sum -= gain;
            }
        }
    }

    u64 best = 0;
#pragma unroll
    for (int i = 0; i < thread_items; ++i) {
        const int lag = first_lag + i * block_threads;
        sum += power[i];
        squares += power[i] * power[i];
        if (lag < lags)
            best = max(best, static_cast<u64>(__float_as_uint(power[i])) << 32 | lag);
    }
    for (int distance = 16; distance; distance /= 2) {
        sum += __shfl_xor_sync(~0u, sum, distance);
        squares += __shfl_xor_sync(~0u, squares, distance);
        best = max(best, __shfl_xor_sync(~0u, best, distance));
    }
    if (threadIdx.x % 32 == 0) {
        RowStats& row = stats[first_row + blockIdx.x];
        atomicMax(reinterpret_cast<u64*>(&row), best);
        atomicAdd(&row.sum, static_cast<double>(sum));
        atomicAdd(&row.sum_of_squares, static_cast<double>(squares));
    }
}

} // namespace gnsslab
