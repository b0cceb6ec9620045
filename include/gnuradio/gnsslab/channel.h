// One spread-spectrum signal over a span of samples, and its straight-line form within a tile.
#ifndef GNSSLAB_CHANNEL_H
#define GNSSLAB_CHANNEL_H

#include <gnuradio/gnsslab/portable.h>

namespace gnsslab {

// Kernels work on whole tiles at fixed sample indices, so no bit depends on how a run is cut up.
constexpr int tile_samples = 2048;

// A chip is a code byte XOR its symbol's overlay byte: this bit, and above it the chip's shape.
constexpr int chip_negative = 1;

// Mirrored by CHANNEL in compute/render/plan.py.
struct Channel {
    i64 first_sample;         // tiles wholly before this are skipped
    i64 end_sample;           // and those from this on
    double code_chips[4];     // cubic in samples since `first_sample`, constant term first
    double carrier_cycles[4]; // likewise
    float amplitude;          // at `first_sample`; zero while off the air
    i32 pulse;                // index of the signal's pulse table
    i32 code_start;           // index of the code's first chip
    i32 overlay_start;        // index of the overlay byte of the symbol that begins at chip 0
    double growth;            // of the amplitude's natural logarithm, in each sample
};

GNSSLAB_INLINE bool touches(const Channel& channel, i64 tile_start) {
    return channel.amplitude != 0 && channel.first_sample < tile_start + tile_samples &&
           tile_start < channel.end_sample;
}

struct Line {
    double start;
    double step;
};

// The tangent at the middle of a tile that begins `first` samples into the span.
GNSSLAB_INLINE Line tile_tangent(const double (&cubic)[4], double first) {
    const double half = tile_samples / 2;
    const double n = first + half;
    const double value = cubic[0] + n * (cubic[1] + n * (cubic[2] + n * cubic[3]));
    const double step = cubic[1] + n * (2 * cubic[2] + n * 3 * cubic[3]);
    return {value - half * step, step};
}

GNSSLAB_INLINE float tile_amplitude(const Channel& channel, double first) {
    const float exponent = static_cast<float>(channel.growth * (first + tile_samples / 2));
    return exponent == 0 ? channel.amplitude : channel.amplitude * expf(exponent);
}

// Cycles as a 32-bit fraction of a turn, which wraps by itself.
GNSSLAB_INLINE u32 to_turns(double cycles) {
    return static_cast<u32>(static_cast<i64>(cycles * 4294967296.0));
}

} // namespace gnsslab

#endif
