// A whole row of a search in one block, for transforms that fit in shared memory. No correlation
// reaches device memory. The FFT decimates in frequency and in place, one pass for each radix.
// A longer transform has one more pass before those, which leaves OUTER short ones in device
// memory.
#include <gnuradio/gnsslab/search_row.h>

// compute/search/on_chip.py chooses these. Each radix is a byte, the first lowest. The last is
// even, so that one thread ends with both halves of a lag.
#ifndef RADICES
#define RADICES 0x0C0A0A0B
#define THREADS 448
#define RESIDENT_BLOCKS 2
#define OUTER 4
#endif

namespace gnsslab {

__device__ constexpr int radix(int pass) {
    return static_cast<u64>(RADICES) >> 8 * pass & 0xFF;
}

// The length of the transforms that remain at the start of a pass.
__device__ constexpr int length(int pass) {
    return radix(pass) ? radix(pass) * length(pass + 1) : 1;
}

__device__ constexpr int passes(int done = 0) {
    return radix(done) ? passes(done + 1) : done;
}

constexpr int bins = length(0), last_radix = radix(passes() - 1);
constexpr int groups = bins / last_radix; // the last pass's butterflies
constexpr int thread_groups = (groups + THREADS - 1) / THREADS;

// A gap after each group keeps the last pass's threads in different banks.
__device__ constexpr u32 padded(u32 index) {
    return index + index / last_radix;
}

// All the passes but the last. The first reads `input`, and the others shared memory.
template <int Pass, typename Input> GNSSLAB_INLINE void butterflies(Input input, float2* points) {
    constexpr u32 R = radix(Pass), whole = length(Pass), step = whole / R;
#pragma unroll 1
    for (u32 butterfly = threadIdx.x; butterfly < bins / R; butterfly += THREADS) {
        const u32 j = butterfly % step;
        float2* own = points + padded(butterfly / step * whole + j);
        float2 v[R];
#pragma unroll
        for (u32 k = 0; k < R; ++k)
            v[k] = Pass ? own[k * padded(step)] : input(j + k * step);
        dft(v);
        const float turns = j * (1.0f / whole);
#pragma unroll
        for (u32 k = 0; k < R; ++k)
            own[k * padded(step)] = k ? turned(v[k], turns * k) : v[k];
    }
    __syncthreads();
}

template <int Pass> GNSSLAB_INLINE void middle_passes(float2* points) {
    if constexpr (Pass < passes() - 1) {
        butterflies<Pass>([](u32) { return float2{}; }, points);
        middle_passes<Pass + 1>(points);
    }
}

// A group's first lag is its number with the digits reversed.
template <int Pass = 0> GNSSLAB_INLINE u32 first_lag(u32 group) {
    if constexpr (Pass < passes() - 2) {
        constexpr u32 below = length(Pass + 1) / last_radix;
        return group / below + radix(Pass) * first_lag<Pass + 1>(group % below);
    } else {
        return group;
    }
}

constexpr int outer_threads = 128;

// Multiplies, and leaves [transform][residue][bin]: a spectrum for the lags of each residue modulo
// OUTER. A block takes a run of transforms, which mostly share a replica. The grid is (tile, run).
extern "C" __global__ void __launch_bounds__(outer_threads)
    outer_pass(const Shape shape, i32 first_row, i32 count, i32 run, const float2* spectra,
               const float2* replicas, const i32* satellites, const DopplerBin* dopplers,
               float2* __restrict__ out) {
    const int j = blockIdx.x * outer_threads + threadIdx.x;
    const int transforms = shape.components * shape.blocks, first = blockIdx.y * run;
    if (j >= bins)
        return;
    const float2* held = nullptr;
    float2 replica[OUTER];
    for (int t = first; t < min(first + run, count); ++t) {
        const Product product = product_of(shape, first_row + t / transforms, t % transforms,
                                           spectra, replicas, satellites, dopplers);
        float2 v[OUTER];
#pragma unroll
        for (int k = 0; k < OUTER; ++k)
            v[k] = product.shifted(j + k * bins, OUTER * bins);
        if (product.replica != held) {
            held = product.replica;
#pragma unroll
            for (int k = 0; k < OUTER; ++k)
                replica[k] = __ldg(held + j + k * bins);
        }
#pragma unroll
        for (int k = 0; k < OUTER; ++k)
            v[k] = product.drifted(times(v[k], replica[k]), j + k * bins, OUTER * bins);
        if constexpr (OUTER > 1)
            dft(v);
        const float turns = j * (1.0f / (OUTER * bins));
#pragma unroll
        for (int k = 0; k < OUTER; ++k)
            out[(static_cast<i64>(t) * OUTER + k) * bins + j] = k ? turned(v[k], turns * k) : v[k];
    }
}

// The grid is (row and residue). With an outer pass, `spectra` is what that left.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    search_on_chip(const Shape shape, i32 first_row, const float2* spectra, const float2* replicas,
                   const i32* satellites, const DopplerBin* dopplers, RowStats* stats) {
    extern __shared__ float2 points[];
    const int row = blockIdx.x / OUTER, residue = blockIdx.x % OUTER;
    const int transforms = shape.components * shape.blocks;
    float power[thread_groups][last_radix / 2] = {};
    Summary summary;
    for (int t = 0; t < transforms; ++t) {
        if constexpr (OUTER > 1) {
            const i64 index = (static_cast<i64>(row) * transforms + t) * OUTER + residue;
            butterflies<0>([&](u32 bin) { return __ldg(spectra + index * bins + bin); }, points);
        } else {
            const Product product =
                product_of(shape, first_row + row, t, spectra, replicas, satellites, dopplers);
            if (product.drift)
                butterflies<0>([&](u32 bin) { return product.at<true>(bin, bins); }, points);
            else
                butterflies<0>([&](u32 bin) { return product.at<false>(bin, bins); }, points);
        }
        middle_passes<1>(points);
#pragma unroll
        for (int g = 0; g < thread_groups; ++g) {
            const int group = g * THREADS + threadIdx.x;
            if (group >= groups)
                continue;
            float2 v[last_radix];
#pragma unroll
            for (int k = 0; k < last_radix; ++k)
                v[k] = points[group * (last_radix + 1) + k];
            dft(v);
#pragma unroll
            for (int k = 0; k < last_radix / 2; ++k) {
                power[g][k] += v[k].x * v[k].x + v[k].y * v[k].y;
                if (shape.lone_period)
                    power[g][k] += summary.join(v[k], v[k + last_radix / 2]);
            }
        }
        __syncthreads();
    }

#pragma unroll
    for (int g = 0; g < thread_groups; ++g) {
        const int group = g * THREADS + threadIdx.x, lag = first_lag(group);
#pragma unroll
        for (int k = 0; k < last_radix / 2; ++k)
            if (group < groups)
                summary.add((lag + k * groups) * OUTER + residue, power[g][k]);
    }
    summary.add_to(stats[first_row + row]);
}

} // namespace gnsslab
