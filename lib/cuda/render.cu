// The sum of spread-spectrum channels and noise. A block renders one tile; each thread keeps its
// samples in registers while it goes through the channels.
#include <gnuradio/gnsslab/noise.h>
#include <gnuradio/gnsslab/pulse_table.h>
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

// Mirrored by JOB in compute/render/cuda.py.
struct Job {
    const Channel* channels; // [segment][channel]
    const Pulse* pulses;
    const uint2* tables; // real and imaginary entries
    const u8* codes;     // with room to read whole words after the last
    const u8* overlays;
    i64 plan_start; // sample index at which segment 0 begins
    u64 seed;
    i32 channel_count;
    i32 segment_tiles;
    i32 batch;     // channels whose taps fit in shared memory together
    i32 tile_taps; // room for each of them
    float noise_rms;
    Format format;
};

// A channel within this block's tile.
struct Track {
    Groups groups;
    u32 phase, phase_step;
    float2 turn; // of the carrier, over 32 samples
    float amplitude;
    Pulse pulse;
    i32 code_start, code_within, overlay_start, symbol_within;
};

// A Tap's index, and its weights as their two low bytes and then their two high ones.
extern __shared__ int2 staged[];

// An entry's two halves times their weights. The products are 16 bits by 8, so there are two sums.
struct WeightedSum {
    i32 low = 0, high = 0;

    GNSSLAB_INLINE void add(u32 entry, u32 weights) {
#if __CUDA_ARCH__ >= 610
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(entry), "r"(weights));
        asm("dp2a.hi.s32.s32 %0, %1, %2, %0;" : "+r"(high) : "r"(entry), "r"(weights));
#else
        const i32 first = static_cast<i16>(entry), second = static_cast<i16>(entry >> 16);
        low += first * static_cast<u8>(weights) + second * static_cast<u8>(weights >> 8);
        high += first * static_cast<i8>(weights >> 16) + second * static_cast<i8>(weights >> 24);
#endif
    }

    GNSSLAB_INLINE float value() const {
        return high * 256 + low;
    }
};

GNSSLAB_INLINE float2 phasor(u32 turns, float amplitude) {
    float sine, cosine;
    __sincosf(static_cast<i32>(turns) * radians_per_turn_unit, &sine, &cosine);
    return make_float2(amplitude * cosine, amplitude * sine);
}

GNSSLAB_INLINE void start_track(const Job& job, const Channel& channel, i64 tile_start,
                                Track& track) {
    track.groups.count = 0;
    if (!touches(channel, tile_start))
        return;
    const double offset = tile_start - channel.first_sample;
    const Pulse pulse = job.pulses[channel.pulse];
    const Groups groups = tile_groups(pulse, tile_tangent(channel.code_chips, offset), 1);
    const Line carrier = tile_tangent(channel.carrier_cycles, offset);
    track.pulse = pulse;
    track.groups = groups;
    track.amplitude = pulse.unit * tile_amplitude(channel, offset);
    track.phase = to_turns(carrier.start);
    track.phase_step = to_turns(carrier.step);
    const float half_turns = static_cast<i32>(to_turns(carrier.step * 32)) / 2147483648.0f;
    sincospif(half_turns, &track.turn.y, &track.turn.x);
    track.code_start = channel.code_start;
    track.code_within = groups.first_chip % pulse.code_length;
    track.overlay_start = channel.overlay_start + groups.first_chip / pulse.symbol_chips;
    track.symbol_within = groups.first_chip % pulse.symbol_chips;
}

// Returns the bytes of a group's chips, and whatever follows them.
GNSSLAB_INLINE u64 read_chips(const Job& job, const Track& track, int first) {
    const u32 code_length = track.pulse.code_length, symbol_chips = track.pulse.symbol_chips;
    const u32 count = track.pulse.group_chips;
    u32 in_code = track.code_within + first, in_symbol = track.symbol_within + first;
    const u8* overlay = job.overlays + track.overlay_start;
    // Few of a tile's chips lie in a later code period or symbol, so dividing is rare.
    if (in_code + count > code_length || in_symbol + count > symbol_chips) {
        overlay += in_symbol / symbol_chips;
        in_symbol %= symbol_chips;
        in_code %= code_length;
        if (in_code + count > code_length || in_symbol + count > symbol_chips) {
            u64 chips = 0;
#pragma unroll 1
            for (u32 k = count; k-- > 0;)
                chips = chips << 8 | (job.codes[track.code_start + (in_code + k) % code_length] ^
                                      overlay[(in_symbol + k) / symbol_chips]);
            return chips;
        }
    }
    const u32 at = track.code_start + in_code, flips = *overlay * 0x01010101u;
    const u32* words = reinterpret_cast<const u32*>(job.codes) + at / 4;
    const u64 later = __funnelshift_r(words[1], words[2], 8 * at) ^ flips;
    return later << 32 | (__funnelshift_r(words[0], words[1], 8 * at) ^ flips);
}

GNSSLAB_INLINE void stage_taps(const Job& job, const Track track, int2* taps) {
#pragma unroll 1
    for (int k = threadIdx.x % 32; k < track.groups.count; k += 32) {
        const i32 pattern =
            pattern_of(track.pulse, read_chips(job, track, k * track.pulse.group_step));
        const Tap tap = place_group(track.pulse, track.groups, k, pattern);
        taps[k] = make_int2(tap.index, __byte_perm(tap.weights, 0, 0x3120));
    }
}

// `tables` is advanced by `own`, the thread's first sample. TapCount is 0 for any number.
template <int TapCount>
GNSSLAB_INLINE void add_track(const uint2* __restrict__ tables, int own, const Track& track,
                              u64 first_tap, float2 (&sums)[thread_samples]) {
    const int tap_count = TapCount ? TapCount : track.pulse.taps;
    const u64 stride = track.groups.oldest_step * 32;
    const float2 turn = track.turn;
    u64 oldest = (first_tap << 32) + track.groups.oldest + track.groups.oldest_step * own;
    float2 carrier, next;

#pragma unroll
    for (int i = 0; i < thread_samples; ++i, oldest += stride) {
        const int2* taps = staged + static_cast<u32>(oldest >> 32);
        WeightedSum real, imaginary;
#pragma unroll(TapCount ? TapCount : 2)
        for (int k = 0; k < tap_count; ++k) {
            const int2 tap = taps[k];
            const uint2 entry = __ldg(tables + tap.x + 32 * i);
            real.add(entry.x, tap.y);
            imaginary.add(entry.y, tap.y);
        }
        const float re = real.value(), im = imaginary.value();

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
    u32 radius = static_cast<u32>(sample), angle = static_cast<u32>(sample >> 32);
    scramble(job.seed, radius, angle);
    const float power = fmaxf(-__logf(to_uniform(radius)), 0.0f);
    return phasor(angle, job.noise_rms * sqrtf(power));
}

template <typename Part> GNSSLAB_INLINE Part quantise(float value) {
    value = value > 1.0f ? 1.0f : value;
    value = value < -1.0f ? -1.0f : value;
    return static_cast<Part>(static_cast<i32>((value * full_scale<Part> + rounder) - rounder));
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
    const uint2* tables = job.tables + own;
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
            stage_taps(job, tracks[c], staged + c * job.tile_taps);
        __syncthreads();
        for (int c = 0; c < batch; ++c) {
            const Track& track = tracks[c];
            if (track.groups.count == 0)
                continue;
            // B1 at 75 MS/s, and bursts and GPS at their usual rates, get unrolled loops.
            if (track.pulse.taps == 1)
                add_track<1>(tables, own, track, c * job.tile_taps, sums);
            else if (track.pulse.taps == 3)
                add_track<3>(tables, own, track, c * job.tile_taps, sums);
            else
                add_track<0>(tables, own, track, c * job.tile_taps, sums);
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
