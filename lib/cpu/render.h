// The CPU back end's sum of spread-spectrum channels and noise.
#ifndef GNSSLAB_CPU_RENDER_H
#define GNSSLAB_CPU_RENDER_H

#include <gnuradio/gnsslab/channel.h>
#include <gnuradio/gnsslab/sample_format.h>

namespace gnsslab::cpu {

// A band-limited chip, as rows of consecutive samples: row r is advanced by r / phases of a sample.
// Mirrored by PULSE in compute/render/cpu.py, which lays the table out.
struct Pulse {
    double length; // in samples, tails included
    i32 origin;    // index of the pulse's first sample in row 0 of the first shape
    i32 row_stride;
    i32 shape_stride;
    i32 imaginary_stride; // zero for a real pulse
    i32 phases_log2;
    i32 taps; // the most chips that reach one vector of samples
    i32 code_length;
    i32 symbol_chips;
};

// Bounds the chips that reach one tile: chips are never shorter than a sample.
constexpr int max_tile_chips = tile_samples + 128;

struct Job {
    const Channel* channels; // [segment][channel]
    i32 channel_count;
    i64 segment_samples;
    i64 plan_start; // sample index at which segment 0 begins
    const Pulse* pulses;
    const float* tables;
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
