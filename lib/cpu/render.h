// The CPU back end's sum of spread-spectrum channels and noise.
#ifndef GNSSLAB_CPU_RENDER_H
#define GNSSLAB_CPU_RENDER_H

#include <gnuradio/gnsslab/pulse_table.h>
#include <gnuradio/gnsslab/sample_format.h>

namespace gnsslab::cpu {

// These samples share their taps, whatever the instruction set.
constexpr int step_samples = 16;

struct Job {
    const Channel* channels; // [segment][channel]
    i32 channel_count;
    i64 segment_samples;
    i64 plan_start; // sample index at which segment 0 begins
    const Pulse* pulses;
    i32 pulse_count;
    const i16* tables;
    const u8* codes;
    const u8* overlays;
    float noise_rms;
    u64 seed;
    Format format;
};

// Writes samples [begin, end) of the tile that starts at `tile_start`; returns how many clipped.
using TileKernel = int(const Job& job, i64 tile_start, int begin, int end, void* out);

namespace portable {
TileKernel render_tile;
}
namespace avx2 {
TileKernel render_tile;
}
namespace avx512 {
TileKernel render_tile;
}

// Writes `count` samples from index `first` on; returns how many clipped.
i64 render(const Job& job, i64 first, i64 count, void* out, int lanes, int threads);

} // namespace gnsslab::cpu

#endif
