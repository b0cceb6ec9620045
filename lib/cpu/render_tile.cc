// One tile of output. Each vector of samples gathers the stored pulses of the few chips that reach
// it, interpolated to each chip's exact start, and is then turned by the carrier.
#include "cpu/render.h"
#include "cpu/vector_math.h"

#include <gnuradio/gnsslab/noise.h>

namespace gnsslab::cpu::GNSSLAB_ISA {
namespace {

struct Tile {
    alignas(64) float re[tile_samples];
    alignas(64) float im[tile_samples];
};

// For each chip: where sample 0 of the tile falls in the table, and the signed weights of two rows.
struct Chips {
    alignas(64) i32 index[max_tile_chips];
    alignas(64) float row_weight[max_tile_chips];
    alignas(64) float next_row_weight[max_tile_chips];
};

int least(int a, int b) {
    return a < b ? a : b;
}

void fill_noise(const Job& job, i64 tile_start, Tile& tile) {
    const u32 low = static_cast<u32>(tile_start), high = static_cast<u32>(tile_start >> 32);
    const u64 seed = job.seed;
    const float rms = job.noise_rms;
    for (int n = 0; n < tile_samples; ++n) {
        const RandomBits bits = random_bits(seed, low + n, high);
        const float radius = rms * __builtin_sqrtf(-logarithm(to_uniform(bits.radius)));
        tile.re[n] = radius * cosine(bits.angle);
        tile.im[n] = radius * sine(bits.angle);
    }
}

void read_chips(const Job& job, const Channel& channel, const Pulse& pulse, int first, int count,
                u8* __restrict chips) {
    for (const int end = first + count; first < end;) {
        const int within = first % pulse.code_length, symbol = first / pulse.symbol_chips;
        const int run = least(least(end, (symbol + 1) * pulse.symbol_chips) - first,
                              pulse.code_length - within);
        const u8* code = job.codes + channel.code_start + within;
        const u8 flip = job.overlays[channel.overlay_start + symbol];
        for (int k = 0; k < run; ++k)
            chips[k] = code[k] ^ flip;
        chips += run;
        first += run;
    }
}

// `begin` gives the sample at which each chip's pulse begins.
void place_chips(const Pulse pulse, const u8* __restrict values, int count, Line begin,
                 Chips& __restrict chips) {
    constexpr int bias = 4 * tile_samples; // keeps positions positive, so truncation is a floor
    const int phases = 1 << pulse.phases_log2;
    const double first = (bias - begin.start) * phases, step = -begin.step * phases;
    for (int k = 0; k < count; ++k) {
        const double position = first + k * step;
        const i32 whole = static_cast<i32>(position);
        const float fraction = static_cast<float>(position - whole);
        const i32 value = values[k];
        const float sign = static_cast<float>(1 - 2 * (value & chip_negative));
        chips.index[k] = pulse.origin - bias + (whole >> pulse.phases_log2) +
                         (whole & (phases - 1)) * pulse.row_stride +
                         value / chip_second_shape * pulse.shape_stride;
        chips.row_weight[k] = sign - sign * fraction;
        chips.next_row_weight[k] = sign * fraction;
    }
}

// `oldest` gives, for each sample, the first chip whose pulse has not ended. Taps is 0 for any.
template <bool Complex, int Taps>
void add_chips(const float* table, const Pulse pulse, const Chips& chips, Line oldest, Line carrier,
               float amplitude, Tile& __restrict tile) {
    // The carrier is stepped only within a tile, so its rounding cannot build up.
    float lane_re[lanes], lane_im[lanes];
    const u32 phase = to_turns(carrier.start), phase_step = to_turns(carrier.step);
#pragma GCC unroll 1
    for (u32 i = 0; i < lanes; ++i) {
        lane_re[i] = amplitude * cosine(phase + i * phase_step);
        lane_im[i] = amplitude * sine(phase + i * phase_step);
    }
    Floats carrier_re = load(lane_re), carrier_im = load(lane_im);
    const u32 turn = to_turns(carrier.step * lanes);
    const float turn_re = cosine(turn), turn_im = sine(turn);

    const int taps = Taps ? Taps : pulse.taps;
    const i64 row = pulse.row_stride, imaginary = pulse.imaginary_stride;
    i64 chip = static_cast<i64>(oldest.start * 0x1p32);
    const i64 chip_step = static_cast<i64>(oldest.step * lanes * 0x1p32);
    for (i64 n = 0; n < tile_samples; n += lanes, chip += chip_step) {
        Floats re{}, im{}, next_re{}, next_im{};
#pragma GCC unroll 8
        for (int tap = 0; tap < taps; ++tap) {
            const i64 k = (chip >> 32) + tap;
            const float* from = table + (n + chips.index[k]);
            re += chips.row_weight[k] * load(from);
            next_re += chips.next_row_weight[k] * load(from + row);
            if constexpr (Complex) {
                im += chips.row_weight[k] * load(from + imaginary);
                next_im += chips.next_row_weight[k] * load(from + imaginary + row);
            }
        }
        re += next_re;
        Floats sum_re = load(tile.re + n) + re * carrier_re;
        Floats sum_im = load(tile.im + n) + re * carrier_im;
        if constexpr (Complex) {
            im += next_im;
            sum_re -= im * carrier_im;
            sum_im += im * carrier_re;
        }
        store(tile.re + n, sum_re);
        store(tile.im + n, sum_im);
        const Floats turned_re = carrier_re * turn_re - carrier_im * turn_im;
        carrier_im = carrier_re * turn_im + carrier_im * turn_re;
        carrier_re = turned_re;
    }
}

// The usual numbers of taps get unrolled loops.
template <bool Complex, int Taps = 8> auto adder(int taps) {
    if constexpr (Taps < 2)
        return add_chips<Complex, 0>;
    else
        return taps == Taps ? add_chips<Complex, Taps> : adder<Complex, Taps - 1>(taps);
}

void add_channel(const Job& job, const Channel& channel, i64 tile_start, Tile& tile) {
    const double offset = static_cast<double>(tile_start - channel.first_sample);
    const Pulse& pulse = job.pulses[channel.pulse];
    const Line code = tile_tangent(channel.code_chips, offset);
    const double chip_samples = 1 / code.step;

    // Pulses are placed by their centres, so code Doppler, which the table lacks, adds no delay.
    const double oldest = code.start + 0.5 - 0.5 * pulse.length * code.step;
    const int first = static_cast<int>(oldest);
    const int count = static_cast<int>(oldest - first + tile_samples * code.step) + pulse.taps;
    const Line begin{(first + 0.5 - code.start) * chip_samples - 0.5 * pulse.length, chip_samples};

    u8 values[max_tile_chips];
    Chips chips;
    read_chips(job, channel, pulse, first, count, values);
    place_chips(pulse, values, count, begin, chips);

    const auto add = pulse.imaginary_stride ? adder<true>(pulse.taps) : adder<false>(pulse.taps);
    add(job.tables, pulse, chips, {oldest - first, code.step},
        tile_tangent(channel.carrier_cycles, offset), tile_amplitude(channel, offset), tile);
}

template <typename Part> int write(const Tile& tile, int begin, int end, void* target) {
    Part* __restrict out = static_cast<Part*>(target);
    const float *re = tile.re + begin, *im = tile.im + begin;
    int clipped = 0;
    for (i64 n = 0; n < end - begin; ++n) {
        clipped += beyond_full_scale(re[n], im[n]);
        if constexpr (sizeof(Part) == sizeof(float)) {
            out[2 * n] = re[n];
            out[2 * n + 1] = im[n];
        } else {
            out[2 * n] = quantise<Part>(re[n]);
            out[2 * n + 1] = quantise<Part>(im[n]);
        }
    }
    return clipped;
}

} // namespace

int render_tile(const Job& job, i64 tile_start, int begin, int end, void* out) {
    Tile tile;
    if (job.noise_rms > 0)
        fill_noise(job, tile_start, tile);
    else
        __builtin_memset(&tile, 0, sizeof tile);

    const i64 offset = tile_start - job.plan_start;
    const Channel* channels = job.channels + offset / job.segment_samples * job.channel_count;
    for (int c = 0; c < job.channel_count; ++c)
        if (touches(channels[c], tile_start))
            add_channel(job, channels[c], tile_start, tile);

    switch (job.format) {
    case Format::ci16:
        return write<i16>(tile, begin, end, out);
    case Format::ci8:
        return write<i8>(tile, begin, end, out);
    default:
        return write<float>(tile, begin, end, out);
    }
}

} // namespace gnsslab::cpu::GNSSLAB_ISA
