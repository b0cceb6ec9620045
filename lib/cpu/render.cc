#include "cpu/render.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace gnsslab::cpu {

TileKernel* kernel_with_lanes(int lanes) {
#ifdef __x86_64__
    if (lanes == 16 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return avx512::render_tile;
    if (lanes == 8 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return avx2::render_tile;
#endif
    return lanes == 4 ? portable::render_tile : nullptr;
}

i64 render(TileKernel* kernel, const Job& job, i64 first, i64 count, void* out, int threads) {
    // Enough work to repay starting a thread.
    constexpr i64 min_tiles_per_thread = 16;
    const i64 stop = first + count;
    const i64 end_tile = (stop + tile_samples - 1) / tile_samples;
    std::atomic<i64> next_tile{first / tile_samples};
    const i64 workers = std::min<i64>(threads, (end_tile - next_tile) / min_tiles_per_thread);

    const auto work = [&] {
        i64 clipped = 0;
        for (i64 tile; (tile = next_tile++) < end_tile;) {
            const i64 tile_start = tile * tile_samples;
            const i64 begin = std::max(first, tile_start);
            const i64 end = std::min(stop, tile_start + tile_samples);
            char* target = static_cast<char*>(out) + (begin - first) * static_cast<int>(job.format);
            clipped += kernel(job, tile_start, static_cast<int>(begin - tile_start),
                              static_cast<int>(end - tile_start), target);
        }
        return clipped;
    };

    std::vector<std::future<i64>> helpers;
    for (i64 i = 1; i < workers; ++i)
        helpers.push_back(std::async(std::launch::async, work));
    i64 clipped = work();
    for (auto& helper : helpers)
        clipped += helper.get();
    return clipped;
}

} // namespace gnsslab::cpu
