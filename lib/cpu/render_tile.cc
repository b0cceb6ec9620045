// One tile of output. Each step of samples adds the stored pulses of the chips that reach it,
// interpolated to their exact start in integers, and is then turned by the carrier in floats.
#include "cpu/pair_products.h"
#include "cpu/render.h"
#include "cpu/vector_math.h"

#include <gnuradio/gnsslab/noise.h>

#include <type_traits>

namespace gnsslab::cpu::GNSSLAB_ISA {
namespace {

struct Tile {
    alignas(64) float re[tile_samples];
    alignas(64) float im[tile_samples];
};

constexpr int step_vectors = step_samples / lanes;
// The carrier starts afresh in each tile and each run, so that its rounding cannot build up.
constexpr int run_samples = 16 * step_samples;
// Chips are never shorter than a sample.
constexpr int max_tile_chips = tile_samples + 128;

struct TileTaps {
    alignas(64) i32 index[max_tile_chips];
    alignas(64) u32 weights[max_tile_chips];
};

int least(int a, int b) {
    return a < b ? a : b;
}

// In several passes, and on four vectors at once, since each sample is one long chain of steps.
void fill_noise(const Job& job, i64 tile_start, Tile& tile) {
    typedef u32 Words __attribute__((vector_size(4 * sizeof(Floats))));
    Words counter;
    for (int i = 0; i < 4 * lanes; ++i)
        counter[i] = static_cast<u32>(tile_start) + i;
    const u64 seed = job.seed;
    for (int n = 0; n < tile_samples; n += 4 * lanes, counter += 4 * lanes) {
        Words radius = counter, angle = Words{} + static_cast<u32>(tile_start >> 32);
        scramble(seed, radius, angle);
        __builtin_memcpy(tile.re + n, &radius, sizeof radius);
        __builtin_memcpy(tile.im + n, &angle, sizeof angle);
    }
    for (float& radius : tile.re)
        radius = -logarithm(to_uniform(bit_cast<u32>(radius)));
    const float rms = job.noise_rms;
    for (int n = 0; n < tile_samples; ++n) {
        const float radius = rms * __builtin_sqrtf(tile.re[n]);
        const u32 angle = bit_cast<u32>(tile.im[n]);
        tile.re[n] = radius * cosine(angle);
        tile.im[n] = radius * sine(angle);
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
        __builtin_prefetch(code + run + 64); // for the next tile
        chips += run;
        first += run;
    }
}

void find_patterns(const Pulse pulse, const u8* chips, int count, i32* __restrict patterns) {
    const i64 step = pulse.group_step;
#pragma GCC unroll 4
    for (i64 k = 0; k < count; ++k) {
        u64 bytes;
        __builtin_memcpy(&bytes, chips + k * step, sizeof bytes);
        patterns[k] = pattern_of(pulse, bytes);
    }
}

void place_groups(const Pulse pulse, const Groups groups, const i32* __restrict patterns,
                  TileTaps& __restrict taps) {
    for (int k = 0; k < groups.count; ++k) {
        const Tap tap = place_group(pulse, groups, k, patterns[k]);
        taps.index[k] = tap.index;
        taps.weights[k] = tap.weights;
    }
}

// One step of a complex signal.
struct Step {
    Floats re[step_vectors], im[step_vectors];
};

GNSSLAB_INLINE Step first_step(Line carrier, float amplitude) {
    float re[step_samples], im[step_samples];
    const u32 phase = to_turns(carrier.start), phase_step = to_turns(carrier.step);
#pragma GCC unroll 1
    for (u32 i = 0; i < step_samples; ++i) {
        re[i] = amplitude * cosine(phase + i * phase_step);
        im[i] = amplitude * sine(phase + i * phase_step);
    }
    Step step;
    for (int v = 0; v < step_vectors; ++v) {
        step.re[v] = load(re + v * lanes);
        step.im[v] = load(im + v * lanes);
    }
    return step;
}

GNSSLAB_INLINE Step turned(const Step& step, float re, float im) {
    Step result;
    for (int v = 0; v < step_vectors; ++v) {
        result.re[v] = step.re[v] * re - step.im[v] * im;
        result.im[v] = step.re[v] * im + step.im[v] * re;
    }
    return result;
}

// A tone's next value follows from its last two, at half the cost of a rotation.
GNSSLAB_INLINE void leapfrog(Step& older, const Step& newer, float twice_cosine) {
    for (int v = 0; v < step_vectors; ++v) {
        older.re[v] = twice_cosine * newer.re[v] - older.re[v];
        older.im[v] = twice_cosine * newer.im[v] - older.im[v];
    }
}

// Adds samples `n` on, from group `oldest` on. TapCount is 0 for any number.
template <bool Complex, int TapCount>
GNSSLAB_INLINE void add_step(const i16* table, const Pulse& pulse, const TileTaps& taps, i64 oldest,
                             const Step& carrier, i64 n, Tile& __restrict tile) {
    Integers re[step_vectors] = {}, im[step_vectors] = {};
    const int tap_count = TapCount ? TapCount : pulse.taps;
    table += 2 * n;
    asm("" : "+r"(table)); // or the compiler adds `n` anew for every tap
#pragma GCC unroll 8
    for (int tap = 0; tap < tap_count; ++tap) {
        const i16* from = table + 2 * i64{taps.index[oldest + tap]};
        const u32 weights = taps.weights[oldest + tap];
        for (int v = 0; v < step_vectors; ++v, from += 2 * lanes) {
            re[v] += pair_products(from, weights);
            if constexpr (Complex)
                im[v] += pair_products(from + 2 * i64{pulse.imaginary_stride}, weights);
        }
    }
    for (int v = 0; v < step_vectors; ++v, n += lanes) {
        const Floats level_re = __builtin_convertvector(re[v], Floats);
        Floats sum_re = load(tile.re + n) + level_re * carrier.re[v];
        Floats sum_im = load(tile.im + n) + level_re * carrier.im[v];
        if constexpr (Complex) {
            const Floats level_im = __builtin_convertvector(im[v], Floats);
            sum_re -= level_im * carrier.im[v];
            sum_im += level_im * carrier.re[v];
        }
        store(tile.re + n, sum_re);
        store(tile.im + n, sum_im);
    }
}

template <bool Complex, int TapCount>
void add_groups(const i16* table, const Pulse pulse, const Groups groups, const TileTaps& taps,
                Line carrier, float amplitude, Tile& __restrict tile) {
    const u32 turn = to_turns(carrier.step * step_samples);
    const u32 run_turn = to_turns(carrier.step * run_samples);
    const float turn_re = cosine(turn), turn_im = sine(turn);
    const float run_re = cosine(run_turn), run_im = sine(run_turn);
    Step at_run = first_step(carrier, amplitude);
    i64 oldest = groups.oldest;
    const i64 stride = step_samples * groups.oldest_step;
    for (i64 run = 0; run < tile_samples; run += run_samples) {
        Step even = at_run, odd = turned(at_run, turn_re, turn_im);
        at_run = turned(at_run, run_re, run_im);
#pragma GCC unroll 1
        for (i64 n = run; n < run + run_samples; n += 2 * step_samples, oldest += 2 * stride) {
            add_step<Complex, TapCount>(table, pulse, taps, oldest >> 32, even, n, tile);
            leapfrog(even, odd, 2 * turn_re);
            add_step<Complex, TapCount>(table, pulse, taps, (oldest + stride) >> 32, odd,
                                        n + step_samples, tile);
            leapfrog(odd, even, 2 * turn_re);
        }
    }
}

// The usual numbers of taps get unrolled loops.
template <bool Complex, int TapCount = 8> auto adder(int taps) {
    if constexpr (TapCount == 0)
        return add_groups<Complex, 0>;
    else
        return taps == TapCount ? add_groups<Complex, TapCount>
                                : adder<Complex, TapCount - 1>(taps);
}

void add_channel(const Job& job, const Channel& channel, i64 tile_start, Tile& tile) {
    const double offset = static_cast<double>(tile_start - channel.first_sample);
    const Pulse& pulse = job.pulses[channel.pulse];
    const Groups groups =
        tile_groups(pulse, tile_tangent(channel.code_chips, offset), step_samples);

    u8 chips[max_tile_chips];
    i32 patterns[max_tile_chips];
    TileTaps taps;
    const int chip_count = (groups.count - 1) * pulse.group_step + sizeof(u64);
    read_chips(job, channel, pulse, groups.first_chip, chip_count, chips);
    find_patterns(pulse, chips, groups.count, patterns);
    place_groups(pulse, groups, patterns, taps);

    const auto add = pulse.imaginary_stride ? adder<true>(pulse.taps) : adder<false>(pulse.taps);
    add(job.tables, pulse, groups, taps, tile_tangent(channel.carrier_cycles, offset),
        pulse.unit * tile_amplitude(channel, offset), tile);
}

// On the bits and in 32 of them, since comparing floats and narrowing each part vectorise badly.
template <typename Part> GNSSLAB_INLINE u32 quantise(float value) {
    constexpr u32 sign = 1u << 31, part = (1 << 8 * sizeof(Part)) - 1;
    const u32 bits = bit_cast<u32>(value);
    const u32 limited = least(bits & ~sign, bit_cast<i32>(1.0f)) | (bits & sign);
    return bit_cast<u32>(bit_cast<float>(limited) * full_scale<Part> + rounder) & part;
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
            const std::conditional_t<sizeof(Part) == 1, unsigned short, u32> both =
                quantise<Part>(re[n]) | quantise<Part>(im[n]) << 8 * sizeof(Part);
            __builtin_memcpy(out + 2 * n, &both, sizeof both);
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
    for (int pulse = 0; pulse < job.pulse_count; ++pulse) // one table at a time, for the cache
        for (int c = 0; c < job.channel_count; ++c)
            if (channels[c].pulse == pulse && touches(channels[c], tile_start))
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
