// The sum of spread-spectrum channels and noise. A block renders one tile; each thread keeps its
// samples in registers while it goes through the channels.
#include <gnuradio/gnsslab/channel.h>
#include <gnuradio/gnsslab/noise.h>
#include <gnuradio/gnsslab/sample_format.h>

namespace gnsslab {

#ifndef THREAD_SAMPLES
#define THREAD_SAMPLES 16
#endif

// A warp takes consecutive samples, 32 at a time. The carrier is stepped only within a run of 8
// such turns, so the launch shape changes no bit.
constexpr int thread_samples = THREAD_SAMPLES;
constexpr int block_threads = tile_samples / thread_samples;
constexpr int run_samples = 8;
constexpr int resident_blocks = thread_samples == 8 ? 4 : thread_samples == 16 ? 5 : 8;
constexpr int max_batch = 36;
constexpr float radians_per_turn_unit = 1.46291808e-9f;

// A band-limited chip, as (value less slope, slope) pairs in [shape][phase][column] order. A column
// is a whole sample, so the lanes of a warp read neighbouring entries.
// Mirrored by PULSE in compute/render/cuda.py, which lays the table out.
struct Pulse {
    double length;    // in samples, tails included
    u32 last_tap_end; // in 2^-32 chips: beyond it the oldest chip's pulse has ended
    i32 origin;       // index of the pulse's first sample in phase 0 of the first shape
    i32 columns;
    i32 phases_log2;
    i32 taps; // the most chips that reach one sample
    i32 code_length;
    i32 symbol_chips;
};

// Mirrored by JOB in compute/render/cuda.py.
struct Job {
    const Channel* channels; // [segment][channel]
    const Pulse* pulses;
    const float4* tables;
    const u8* codes;
    const u8* overlays;
    i64 plan_start; // sample index at which segment 0 begins
    u64 seed;
    i32 channel_count;
    i32 segment_tiles;
    i32 batch;      // channels whose chips fit in shared memory together
    i32 tile_chips; // room for each of them
    float noise_rms;
    Format format;
};

// A channel within this block's tile. Positions are 32.32 fixed point.
struct Track {
    u64 chip, chip_step; // the newest chip at each sample, counted from the oldest staged one
    u32 phase, phase_step;
    float2 turn; // of the carrier, over 32 samples
    float amplitude;
    i32 chip_count;
    i64 into_pulse, chip_samples; // how far the tile's first sample lies into each chip's pulse
    Pulse pulse;
    i32 code_start, code_within, overlay_start, symbol_within;
};

// All that the inner loop needs of a chip, worked out once for the samples that it reaches.
struct alignas(8) Chip {
    i32 index;    // in the table, of the tile's first sample
    float weight; // its sign times (1 + the fraction of a phase)
};

extern __shared__ Chip staged[];

GNSSLAB_INLINE float2 phasor(u32 turns, float amplitude) {
    float sine, cosine;
    __sincosf(static_cast<i32>(turns) * radians_per_turn_unit, &sine, &cosine);
    return make_float2(amplitude * cosine, amplitude * sine);
}

GNSSLAB_INLINE void start_track(const Job& job, const Channel& channel, i64 tile_start,
                                Track& track) {
    track.chip_count = 0;
    if (!touches(channel, tile_start))
        return;
    const double offset = tile_start - channel.first_sample;
    track.amplitude = tile_amplitude(channel, offset);
    const Pulse pulse = job.pulses[channel.pulse];
    const Line code = tile_tangent(channel.code_chips, offset);
    const Line carrier = tile_tangent(channel.carrier_cycles, offset);
    // Pulses are placed by their centres, so code Doppler, which the table lacks, adds no delay.
    const double newest = code.start - 0.5 + 0.5 * pulse.length * code.step;
    const int first = static_cast<int>(newest) - (pulse.taps - 1);
    const double chip_samples = 4294967296.0 / code.step;
    track.pulse = pulse;
    track.chip = static_cast<u64>((newest - first) * 4294967296.0);
    track.chip_step = static_cast<u64>(code.step * 4294967296.0 + 0.5);
    track.into_pulse = static_cast<i64>((newest - first) * chip_samples);
    track.chip_samples = static_cast<i64>(chip_samples + 0.5);
    track.phase = to_turns(carrier.start);
    track.phase_step = to_turns(carrier.step);
    const float half_turns = static_cast<i32>(to_turns(carrier.step * 32)) / 2147483648.0f;
    sincospif(half_turns, &track.turn.y, &track.turn.x);
    track.code_start = channel.code_start;
    track.code_within = first % pulse.code_length;
    track.overlay_start = channel.overlay_start + first / pulse.symbol_chips;
    track.symbol_within = first % pulse.symbol_chips;
    track.chip_count = ((track.chip + (tile_samples - 1) * track.chip_step) >> 32) + 1;
}

GNSSLAB_INLINE void stage_chips(const Job& job, const Track track, Chip* chips) {
    const Pulse& pulse = track.pulse;
    for (int k = threadIdx.x % 32; k < track.chip_count; k += 32) {
        // Few of a tile's chips lie in a later code period or symbol, so dividing is rare.
        int within = track.code_within + k, overlay = track.overlay_start;
        if (within >= pulse.code_length)
            within = static_cast<u32>(within) % pulse.code_length;
        if (track.symbol_within + k >= pulse.symbol_chips)
            overlay += static_cast<u32>(track.symbol_within + k) / pulse.symbol_chips;
        const u32 value = job.codes[track.code_start + within] ^ job.overlays[overlay];
        const i64 into = track.into_pulse - k * track.chip_samples;
        const u32 fraction = static_cast<u32>(into);
        const u32 row = __funnelshift_l(fraction, value / chip_second_shape, pulse.phases_log2);
        const u32 mantissa = fraction << pulse.phases_log2 >> 9;
        chips[k] = {static_cast<i32>(pulse.origin + row * pulse.columns + (into >> 32)),
                    __uint_as_float((value & chip_negative) << 31 | 0x3F800000 | mantissa)};
    }
}

// `tables` is advanced by `own`, the thread's first sample. Taps is 0 for any number.
template <int Taps>
GNSSLAB_INLINE void add_track(const float4* __restrict__ tables, int own, const Track& track,
                              u64 first_chip, float2 (&sums)[thread_samples]) {
    const int taps = Taps ? Taps : track.pulse.taps;
    const u32 last_tap_end = track.pulse.last_tap_end;
    const u64 stride = track.chip_step * 32;
    const float2 turn = track.turn;
    u64 chip = (first_chip << 32) + track.chip + track.chip_step * own;
    float2 carrier, next;

#pragma unroll
    for (int i = 0; i < thread_samples; ++i, chip += stride) {
        const Chip* newest = staged + static_cast<u32>(chip >> 32);
        float re = 0, im = 0;
#pragma unroll(Taps ? Taps : 2)
        for (int tap = 0; tap < taps; ++tap) {
            if (tap > 0 && tap == taps - 1 && static_cast<u32>(chip) >= last_tap_end)
                continue;
            const Chip one = newest[-tap];
            const float4 p = __ldg(tables + one.index + 32 * i);
            const float sign = __uint_as_float(__float_as_uint(one.weight) & 0xFF800000);
            re = fmaf(one.weight, p.z, fmaf(sign, p.x, re));
            im = fmaf(one.weight, p.w, fmaf(sign, p.y, im));
        }

        if (i % run_samples == 0) {
            carrier = phasor(track.phase + track.phase_step * (own + 32 * i), track.amplitude);
            next = make_float2(fmaf(carrier.x, turn.x, -carrier.y * turn.y),
                               fmaf(carrier.x, turn.y, carrier.y * turn.x));
        }
        sums[i].x = fmaf(-im, carrier.y, fmaf(re, carrier.x, sums[i].x));
        sums[i].y = fmaf(im, carrier.x, fmaf(re, carrier.y, sums[i].y));
        // A tone's next value follows from its last two, at half the cost of a rotation.
        const float2 after =
            make_float2(fmaf(2 * turn.x, next.x, -carrier.x), fmaf(2 * turn.x, next.y, -carrier.y));
        carrier = next;
        next = after;
    }
}

GNSSLAB_INLINE float2 noise(const Job& job, i64 sample) {
    const RandomBits bits =
        random_bits(job.seed, static_cast<u32>(sample), static_cast<u32>(sample >> 32));
    const float power = fmaxf(-__logf(to_uniform(bits.radius)), 0.0f);
    return phasor(bits.angle, job.noise_rms * sqrtf(power));
}

GNSSLAB_INLINE void write(Format format, float2 value, void* out, int n) {
    if (format == Format::ci16)
        static_cast<short2*>(out)[n] = make_short2(quantise<i16>(value.x), quantise<i16>(value.y));
    else if (format == Format::ci8)
        static_cast<char2*>(out)[n] = make_char2(quantise<i8>(value.x), quantise<i8>(value.y));
    else
        static_cast<float2*>(out)[n] = value;
}

// Writes `count` samples from index `first` on, and adds those beyond full scale to `clipped`.
extern "C" __global__ void __launch_bounds__(block_threads, resident_blocks)
    render(const Job job, i64 first, i32 count, void* out, u64* clipped) {
    __shared__ Track tracks[max_batch];

    const i64 tile_start = (first / tile_samples + blockIdx.x) * tile_samples;
    const int tile = (tile_start - job.plan_start) / tile_samples;
    const Channel* channels = job.channels + tile / job.segment_tiles * job.channel_count;

    const int own = threadIdx.x / 32 * 32 * thread_samples + threadIdx.x % 32;
    const float4* tables = job.tables + own;
    asm("" : "+l"(tables)); // or the compiler adds `own` anew, in 64 bits, for every load

    float2 sums[thread_samples];
#pragma unroll
    for (int i = 0; i < thread_samples; ++i)
        sums[i] = job.noise_rms > 0 ? noise(job, tile_start + own + 32 * i) : make_float2(0, 0);

    for (int done = 0; done < job.channel_count; done += job.batch) {
        const int batch = min(job.batch, job.channel_count - done);
        __syncthreads();
        if (static_cast<int>(threadIdx.x) < batch)
            start_track(job, channels[done + threadIdx.x], tile_start, tracks[threadIdx.x]);
        __syncthreads();
        for (int c = threadIdx.x / 32; c < batch; c += block_threads / 32)
            stage_chips(job, tracks[c], staged + c * job.tile_chips);
        __syncthreads();
        for (int c = 0; c < batch; ++c) {
            if (tracks[c].chip_count == 0)
                continue;
            // B1 at 75 MS/s and RDSS at 25 MS/s get unrolled loops.
            if (tracks[c].pulse.taps == 5)
                add_track<5>(tables, own, tracks[c], c * job.tile_chips, sums);
            else if (tracks[c].pulse.taps == 2)
                add_track<2>(tables, own, tracks[c], c * job.tile_chips, sums);
            else
                add_track<0>(tables, own, tracks[c], c * job.tile_chips, sums);
        }
    }

    u32 beyond = 0;
#pragma unroll
    for (int i = 0; i < thread_samples; ++i) {
        const int n = static_cast<int>(tile_start - first) + own + 32 * i;
        if (n >= 0 && n < count) {
            beyond += beyond_full_scale(sums[i].x, sums[i].y);
            write(job.format, sums[i], out, n);
        }
    }
    if (beyond)
        atomicAdd(clipped, static_cast<u64>(beyond));
}

} // namespace gnsslab
