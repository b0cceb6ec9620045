#include "cpu/render.h"
#include "cpu/dispatch.h"

namespace gnsslab::cpu {

i64 render(const Job& job, i64 first, i64 count, void* out, int lanes, int threads) {
    TileKernel* kernel = GNSSLAB_KERNEL(render_tile, lanes);
    const i64 stop = first + count;
    const i64 end_tile = (stop + tile_samples - 1) / tile_samples;
    return parallel_sum(first / tile_samples, end_tile, threads, 16, [&](i64 tile) {
        const i64 tile_start = tile * tile_samples;
        const i64 begin = std::max(first, tile_start);
        const i64 end = std::min(stop, tile_start + tile_samples);
        char* target = static_cast<char*>(out) + (begin - first) * static_cast<int>(job.format);
        return kernel(job, tile_start, static_cast<int>(begin - tile_start),
                      static_cast<int>(end - tile_start), target);
    });
}

} // namespace gnsslab::cpu
