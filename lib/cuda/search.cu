// The two ends of a search through cuFFT: products in, and each row's peak and moments out.
#include <gnuradio/gnsslab/search_row.h>

namespace gnsslab {

constexpr int block_threads = 256;
constexpr int thread_items = 4;

// The grid is (row's transform, tile of bins).
extern "C" __global__ void __launch_bounds__(block_threads)
    multiply(const Shape shape, i32 first_row, const float2* spectra, const float2* replicas,
             const i32* __restrict__ satellites, const DopplerBin* __restrict__ dopplers,
             float2* __restrict__ products) {
    const int transforms = shape.components * shape.blocks;
    const Product product =
        product_of(shape, first_row + blockIdx.x / transforms, blockIdx.x % transforms, spectra,
                   replicas, satellites, dopplers);
    products += static_cast<i64>(blockIdx.x) * shape.bins;
#pragma unroll
    for (int i = 0; i < thread_items; ++i) {
        const int bin = (blockIdx.y * thread_items + i) * block_threads + threadIdx.x;
        if (bin >= shape.bins)
            return;
        products[bin] = product.at<true>(bin, shape.bins);
    }
}

// The grid is (row, tile of lags).
extern "C" __global__ void __launch_bounds__(block_threads)
    fold(const Shape shape, i32 first_row, const float2* __restrict__ correlations,
         RowStats* stats) {
    const int lags = shape.bins / 2, transforms = shape.components * shape.blocks;
    const int first_lag = blockIdx.y * thread_items * block_threads + threadIdx.x;
    correlations += static_cast<i64>(blockIdx.x) * transforms * shape.bins;

    float power[thread_items] = {};
    Summary summary;
    for (int t = 0; t < transforms; ++t, correlations += shape.bins) {
#pragma unroll
        for (int i = 0; i < thread_items; ++i) {
            const int lag = first_lag + i * block_threads;
            if (lag >= lags)
                continue;
            const float2 head = correlations[lag];
            power[i] += head.x * head.x + head.y * head.y;
            if (shape.lone_period)
                power[i] += summary.join(head, correlations[lag + lags]);
        }
    }
#pragma unroll
    for (int i = 0; i < thread_items; ++i)
        if (const int lag = first_lag + i * block_threads; lag < lags)
            summary.add(lag, power[i]);
    summary.add_to(stats[first_row + blockIdx.x]);
}

} // namespace gnsslab
