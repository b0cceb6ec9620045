// The sums around each detection, from which lib/cpu/refine.cc finds its place between the cells.
#include <gnuradio/gnsslab/search.h>

#ifndef LAGS
#define LAGS 17
#endif

namespace gnsslab {

constexpr int block_warps = 4;

// A warp sums one part of a period. The grid is (tile of parts, cell).
extern "C" __global__ void __launch_bounds__(32 * block_warps)
    sum_nearby(const SumShape shape, const float2* __restrict__ samples,
               const float* __restrict__ replicas, const Cell* __restrict__ cells,
               float2* __restrict__ sums) {
    const int index = blockIdx.x * block_warps + threadIdx.x / 32, lane = threadIdx.x % 32;
    if (index >= shape.periods * shape.parts)
        return;
    const Cell cell = cells[blockIdx.y];
    const int size = shape.period_samples, part = index % shape.parts;
    const float* replica = replicas + cell.satellite * shape.components * size;
    const i64 start = llround(period_start(shape, cell, index / shape.parts));
    const i64 first = part_edge(shape, start, part);
    const int count = part_edge(shape, start, part + 1) - first;
    const u32 phase = carrier_phase(shape, cell, first), step = carrier_phase(shape, cell, 1);

    float2 totals[LAGS] = {};
#pragma unroll 2
    for (int n = lane; n < count; n += 32) {
        float sine, cosine;
        __sincosf(static_cast<i32>(phase + step * n) * 1.46291808e-9f, &sine, &cosine);
        const float2 x = samples[first + n];
        const float re = x.x * cosine + x.y * sine, im = x.y * cosine - x.x * sine;
#pragma unroll
        for (int lag = 0; lag < LAGS; ++lag) {
            const int at = static_cast<int>(first - start) + n + LAGS / 2 - lag;
            const float code = replica[at < 0 ? at + size : at < size ? at : at - size];
            totals[lag] = make_float2(totals[lag].x + code * re, totals[lag].y + code * im);
        }
    }

    float2 own = {}; // so that the warp writes once, perhaps across the bus
#pragma unroll
    for (int lag = 0; lag < LAGS; ++lag) {
        for (int distance = 16; distance; distance /= 2) {
            totals[lag].x += __shfl_xor_sync(~0u, totals[lag].x, distance);
            totals[lag].y += __shfl_xor_sync(~0u, totals[lag].y, distance);
        }
        own = lane == lag ? totals[lag] : own;
    }
    if (lane < LAGS)
        sums[(static_cast<i64>(blockIdx.y) * shape.periods * shape.parts + index) * LAGS + lane] =
            own;
}

} // namespace gnsslab
