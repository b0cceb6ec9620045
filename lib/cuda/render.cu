// The sum of spread-spectrum channels and noise. A block renders one tile; each thread keeps its
// samples in registers while it goes through the channels.
#include <gnuradio/gnsslab/channel.h>
#include <gnuradio/gnsslab/noise.h>
#include <gnuradio/gnsslab/sample_format.h>

namespace gnsslab {

constexpr int block_threads = 128;
constexpr int max_batch = 48;
constexpr int thread_samples = tile_samples / block_threads;
constexpr float radians_per_turn_unit = 1.46291808e-9f;

// A band-limited chip, as (value, slope) pairs in [shape][tap][phase][column] order. A column is a
// whole sample, so the lanes of a warp read neighbouring entries.
// Mirrored by PULSE in compute/render/cuda.py, which lays the table out.
struct Pulse {
    double lead_chips; // how long before its chip a pulse begins
    u32 chip_steps;    // table steps in a chip, with 16 fractional bits
    u32 last_tap_end;  // in the same unit: beyond it the oldest chip's pulse has ended
    i32 origin;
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
    i64 stretch_start; // sample index at which segment 0 begins
    u64 seed;
    i32 channel_count;
    i32 segment_tiles;
    i32 batch;      // channels whose chips fit in shared memory together
    i32 tile_chips; // room for each of them
    float noise_rms;
    Format format;
};

// A channel within this block's tile.
struct Track {
    Pulse pulse;
    u64 chip, chip_step; // 32.32 fixed point, counted from the oldest staged chip
    u32 phase, phase_step;
    float2 turn; // of the carrier, between one thread's samples
    float amplitude;
    i32 code_start, code_within, overlay_start, symbol_within, chip_count;
};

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
    const double newest = code.start + pulse.lead_chips;
    const int first = static_cast<int>(newest) - (pulse.taps - 1);
    track.pulse = pulse;
    track.chip = static_cast<u64>((newest - first) * 4294967296.0);
    track.chip_step = static_cast<u64>(code.step * 4294967296.0 + 0.5);
    track.phase = to_turns(carrier.start);
    track.phase_step = to_turns(carrier.step);
    const float half_turns =
        static_cast<i32>(to_turns(carrier.step * block_threads)) / 2147483648.0f;
    sincospif(half_turns, &track.turn.y, &track.turn.x);
    track.code_start = channel.code_start;
    track.code_within = first % pulse.code_length;
    track.overlay_start = channel.overlay_start + first / pulse.symbol_chips;
    track.symbol_within = first % pulse.symbol_chips;
    track.chip_count = ((track.chip + (tile_samples - 1) * track.chip_step) >> 32) + 1;
}

// A staged chip holds its shape's place in the table, under a float's sign bit.
GNSSLAB_INLINE void stage_chips(const Job& job, const Track& track, u32* chips) {
    const Pulse& pulse = track.pulse;
    for (int k = threadIdx.x % 32; k < track.chip_count; k += 32) {
        // Few of a tile's chips lie in a later code period or symbol, so dividing is rare.
        int within = track.code_within + k, overlay = track.overlay_start;
        if (within >= pulse.code_length)
            within = static_cast<u32>(within) % pulse.code_length;
        if (track.symbol_within + k >= pulse.symbol_chips)
            overlay += static_cast<u32>(track.symbol_within + k) / pulse.symbol_chips;
        const u32 value = job.codes[track.code_start + within] ^ job.overlays[overlay];
        const u32 shape_stride = pulse.taps * pulse.columns << pulse.phases_log2;
        chips[k] = (pulse.origin + value / chip_second_shape * shape_stride) |
                   (value & chip_negative) << 31;
    }
}

// Taps is 0 for any number.
template <int Taps>
GNSSLAB_INLINE void add_track(const float4* __restrict__ tables, const Track& track,
                              const u32* chips, float2 (&sums)[thread_samples]) {
    const Pulse pulse = track.pulse;
    const int taps = Taps ? Taps : pulse.taps;
    const u32 phase_mask = (1u << pulse.phases_log2) - 1;
    const u32 tap_stride = pulse.columns << pulse.phases_log2;
    const u64 stride = track.chip_step * block_threads;
    const float2 turn = track.turn;
    u64 chip = track.chip + track.chip_step * threadIdx.x;
    float2 carrier = phasor(track.phase + track.phase_step * threadIdx.x, track.amplitude);

#pragma unroll
    for (int i = 0; i < thread_samples; ++i, chip += stride) {
        const u32* newest = chips + (chip >> 32);
        const u32 position = __umulhi(static_cast<u32>(chip), pulse.chip_steps);
        const u32 step = position >> 16;
        const u32 entry = (step & phase_mask) * pulse.columns + (step >> pulse.phases_log2);
        // The low 16 bits as a fraction, without the slow integer-to-float unit.
        const float fraction = __uint_as_float(__byte_perm(position, 0x43000000, 0x7610)) - 128.0f;

        float re = 0, im = 0;
        for (int tap = 0; tap < taps; ++tap) {
            if (tap > 0 && tap == taps - 1 && position >= pulse.last_tap_end)
                break;
            const u32 staged = newest[-tap];
            const float4 p = __ldg(tables + ((staged & 0x7FFFFFFF) + tap * tap_stride + entry));
            const float sign = __uint_as_float((staged & 0x80000000) | 0x3F800000);
            re += sign * (p.x + fraction * p.z);
            im += sign * (p.y + fraction * p.w);
        }
        sums[i].x = sums[i].x + re * carrier.x - im * carrier.y;
        sums[i].y = sums[i].y + re * carrier.y + im * carrier.x;
        carrier = make_float2(carrier.x * turn.x - carrier.y * turn.y,
                              carrier.x * turn.y + carrier.y * turn.x);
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
extern "C" __global__ void __launch_bounds__(block_threads)
    render(const Job job, i64 first, i32 count, void* out, u64* clipped) {
    __shared__ Track tracks[max_batch];
    extern __shared__ u32 chips[];

    const i64 tile_start = (first / tile_samples + blockIdx.x) * tile_samples;
    const int tile = (tile_start - job.stretch_start) / tile_samples;
    const Channel* channels = job.channels + tile / job.segment_tiles * job.channel_count;

    float2 sums[thread_samples];
#pragma unroll
    for (int i = 0; i < thread_samples; ++i)
        sums[i] = job.noise_rms > 0 ? noise(job, tile_start + i * block_threads + threadIdx.x)
                                    : make_float2(0, 0);

    for (int done = 0; done < job.channel_count; done += job.batch) {
        const int batch = min(job.batch, job.channel_count - done);
        __syncthreads();
        if (static_cast<int>(threadIdx.x) < batch)
            start_track(job, channels[done + threadIdx.x], tile_start, tracks[threadIdx.x]);
        __syncthreads();
        for (int c = threadIdx.x / 32; c < batch; c += block_threads / 32)
            stage_chips(job, tracks[c], chips + c * job.tile_chips);
        __syncthreads();
        for (int c = 0; c < batch; ++c) {
            if (tracks[c].chip_count == 0)
                continue;
            // B1 at 75 MS/s and RDSS at 25 MS/s get unrolled loops.
            if (tracks[c].pulse.taps == 5)
                add_track<5>(job.tables, tracks[c], chips + c * job.tile_chips, sums);
            else if (tracks[c].pulse.taps == 2)
                add_track<2>(job.tables, tracks[c], chips + c * job.tile_chips, sums);
            else
                add_track<0>(job.tables, tracks[c], chips + c * job.tile_chips, sums);
        }
    }

    u32 beyond = 0;
#pragma unroll
    for (int i = 0; i < thread_samples; ++i) {
        const int n = static_cast<int>(tile_start - first) + i * block_threads + threadIdx.x;
        if (n >= 0 && n < count) {
            beyond += beyond_full_scale(sums[i].x, sums[i].y);
            write(job.format, sums[i], out, n);
        }
    }
    if (beyond)
        atomicAdd(clipped, static_cast<u64>(beyond));
}

} // namespace gnsslab
