// The kernels of the B1 and RDSS paper's section IV. Chips are point-sampled, as they are there. A
// thread computes `each` samples (the paper's K), and a block has blockDim.x threads (its N).
#include <gnuradio/gnsslab/portable.h>

namespace gnsslab {

// Mirrored by SATELLITE in b1.py.
struct Satellite {
    u64 chip, chip_step; // of B1C, in 32.32 fixed point
    u32 phase, phase_step;
    u32 b1i_phase, b1i_phase_step;
};

// Mirrored by BURST in rdss.py.
struct Burst {
    u64 chip_step;
    u32 phase, phase_step;
    i64 offset;
};

constexpr u32 b1i_chips = 2046, b1c_chips = 10230, b1a_chips = 20460;
constexpr u32 satellite_chips = b1i_chips + 2 * b1c_chips + 2 * b1a_chips;
constexpr u32 burst_code_chips = 32767, burst_symbol_chips = 255, burst_symbols = 8192;

GNSSLAB_INLINE void add_turned(float2& sum, float re, float im, u32 turns) {
    float sine, cosine;
    __sincosf(static_cast<i32>(turns) * 1.46291808e-9f, &sine, &cosine);
    sum.x += re * cosine - im * sine;
    sum.y += re * sine + im * cosine;
}

GNSSLAB_INLINE float square_wave(u32 fraction, u32 half_cycles) {
    return __uint_as_float(__umulhi(fraction, half_cycles) << 31 | 0x3F800000);
}

// Equation 4. The five codes lie one after another as +1 and -1, with their symbols multiplied in.
GNSSLAB_INLINE void add_satellite(float2& sum, const Satellite& satellite,
                                  const float* __restrict__ codes, u32 n) {
    const u64 chip = satellite.chip + satellite.chip_step * n;
    const u32 fraction = static_cast<u32>(chip), fast = static_cast<u32>(chip >> 31) % b1a_chips;
    const float* b1c = codes + b1i_chips + fast / 2;
    const float* b1a = codes + b1i_chips + 2 * b1c_chips + fast;
    const float narrow = square_wave(fraction, 2), wide = 0.5f * square_wave(fraction, 28);
    const float pilot = b1c[b1c_chips];
    const float re = 0.5f * b1c[0] * narrow + 0.301511345f * pilot * square_wave(fraction, 12) +
                     wide * (b1a[0] - b1a[b1a_chips]);
    const float im = 0.811844141f * pilot * narrow + wide * (b1a[0] + b1a[b1a_chips]);
    add_turned(sum, re, im, satellite.phase + satellite.phase_step * n);
    add_turned(sum, codes[fast % b1i_chips], 0, satellite.b1i_phase + satellite.b1i_phase_step * n);
}

// Figure 4, upper half: a thread sums the channels of its own samples in registers.
extern "C" __global__ void __launch_bounds__(1024)
    b1_in_registers(const Satellite* satellites, int channels, const float* __restrict__ codes,
                    int count, int each, float2* __restrict__ out) {
    extern __shared__ Satellite staged[];
    for (int c = threadIdx.x; c < channels; c += blockDim.x)
        staged[c] = satellites[c];
    __syncthreads();
    int n = blockIdx.x * each * blockDim.x + threadIdx.x;
    for (int k = 0; k < each && n < count; ++k, n += blockDim.x) {
        float2 sum = make_float2(0, 0);
        for (int c = 0; c < channels; ++c)
            add_satellite(sum, staged[c], codes + c * satellite_chips, n);
        out[n] = sum;
    }
}

// Section IV.D: the rows of a block share the channels, and a tree in shared memory adds the rows.
extern "C" __global__ void __launch_bounds__(1024)
    b1_by_reduction(const Satellite* satellites, int channels, const float* __restrict__ codes,
                    int count, int each, float2* __restrict__ out) {
    extern __shared__ Satellite staged[];
    __shared__ float2 partial[1024];
    const int row = threadIdx.y, own = row * blockDim.x + threadIdx.x;
    for (int c = own; c < channels; c += blockDim.x * blockDim.y)
        staged[c] = satellites[c];
    __syncthreads();
    int n = blockIdx.x * each * blockDim.x + threadIdx.x;
    for (int k = 0; k < each; ++k, n += blockDim.x) {
        float2 sum = make_float2(0, 0);
        for (int c = row; c < channels; c += blockDim.y)
            add_satellite(sum, staged[c], codes + c * satellite_chips, n);
        partial[own] = sum;
        __syncthreads();
        for (int rows = blockDim.y; rows > 1; rows = (rows + 1) / 2) {
            if (row < rows / 2) {
                const float2 other = partial[own + (rows + 1) / 2 * blockDim.x];
                partial[own] = sum = make_float2(sum.x + other.x, sum.y + other.y);
            }
            __syncthreads();
        }
        if (row == 0 && n < count)
            out[n] = sum;
    }
}

// Figure 4, lower half. A row of the grid stands for one burst's kernel on a stream of its own.
extern "C" __global__ void __launch_bounds__(1024)
    rdss_with_atomics(const Burst* bursts, const float* __restrict__ levels, int count, int each,
                      float2* out) {
    const Burst burst = bursts[blockIdx.y];
    const float* code = levels + blockIdx.y * (burst_code_chips + burst_symbols);
    const float* symbols = code + burst_code_chips;
    int n = blockIdx.x * each * blockDim.x + threadIdx.x;
    for (int k = 0; k < each && n < count; ++k, n += blockDim.x) {
        const u32 chip = burst.chip_step * n >> 32;
        const float level = code[chip % burst_code_chips] * symbols[chip / burst_symbol_chips];
        float2 value = make_float2(0, 0);
        add_turned(value, level, 0, burst.phase + burst.phase_step * n);
        atomicAdd(&out[burst.offset + n].x, value.x);
        atomicAdd(&out[burst.offset + n].y, value.y);
    }
}

// Table 3: each thread adds its value to a sum, `adds` times. A compiler keeps a plain sum in a
// register wherever it is declared; a volatile one really goes to memory.
template <typename Sum> GNSSLAB_INLINE void add_repeatedly(Sum& sum, float value, int adds) {
    sum = 0;
    for (int i = 0; i < adds; ++i)
        sum = sum + value;
}

// Mirrored by PLACES in summing.py.
enum Place { in_register, shared, global, shared_volatile, global_volatile, atomic };

extern "C" __global__ void __launch_bounds__(1024)
    sum_in(int place, const float* values, int count, int adds, float* out) {
    __shared__ float sums[1024];
    const int n = blockIdx.x * blockDim.x + threadIdx.x;
    if (n >= count)
        return;
    const float value = values[n];
    if (place == in_register) {
        float sum;
        add_repeatedly(sum, value, adds);
        out[n] = sum;
    } else if (place == shared) {
        add_repeatedly(sums[threadIdx.x], value, adds);
        out[n] = sums[threadIdx.x];
    } else if (place == shared_volatile) {
        add_repeatedly<volatile float>(sums[threadIdx.x], value, adds);
        out[n] = sums[threadIdx.x];
    } else if (place == global) {
        add_repeatedly(out[n], value, adds);
    } else if (place == global_volatile) {
        add_repeatedly<volatile float>(out[n], value, adds);
    } else {
        out[n] = 0;
        for (int i = 0; i < adds; ++i)
            atomicAdd(out + n, value);
    }
}

} // namespace gnsslab
