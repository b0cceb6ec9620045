// The predistorter in one pass over memory. A block stages a tile of input in shared memory; each
// thread then computes a run of consecutive outputs, whose basis values stay in registers.
#include <gnuradio/gnsslab/tap_group.h>

namespace gnsslab {

// These two are also stated in compute/predistort/cuda.py.
constexpr int block_threads = 32;  // one warp, so that no warp waits for another
constexpr int thread_samples = 11; // odd, so that the threads' runs fall in different banks
constexpr int tile = block_threads * thread_samples;
constexpr int window = thread_samples + group_taps - 1;
// On a multiprocessor. This caps the registers of each; some older cards hold only 16 blocks.
constexpr int resident_threads = __CUDA_ARCH__ >= 900 ? 640 : 512;

GNSSLAB_INLINE float2 input_at(const float2* in, int begin, int end, int n) {
    return n >= begin && n < end ? in[n] : make_float2(0, 0);
}

GNSSLAB_INLINE float envelope_power(const Model& model, float2 x) {
    return fminf(fmaf(x.x, x.x, x.y * x.y), model.max_power);
}

// `x` points at the input of this thread's first output.
GNSSLAB_INLINE void add_groups(const Model& model, const float2* x, float2 (&sum)[thread_samples]) {
    float2 u[window] = {};
    float power[window] = {};
    for (int g = 0; g < model.group_count; ++g) {
        const TapGroup group = model.groups[g];
        if (group.is_first) {
            const float2* oldest = x - group.delay - (group_taps - 1);
#pragma unroll
            for (int n = 0; n < window; ++n) {
                u[n] = oldest[n];
                power[n] = envelope_power(model, u[n]);
            }
            if (group.lag) {
#pragma unroll
                for (int n = 0; n < window; ++n)
                    power[n] = envelope_power(model, oldest[n - group.lag]);
            }
        }
#pragma unroll 1
        for (int done = 2; done <= group.power_step; done += 2) {
#pragma unroll
            for (int n = 0; n < window; ++n)
                u[n] = make_float2(u[n].x * power[n], u[n].y * power[n]);
        }
        if (group.power_step & 1) {
#pragma unroll
            for (int n = 0; n < window; ++n) {
                float root; // good to 2^-23, and free of the exact root's slow path
                asm volatile("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(power[n]));
                u[n] = make_float2(u[n].x * root, u[n].y * root);
            }
        }
#pragma unroll
        for (int k = 0; k < group_taps; ++k) {
#pragma unroll
            for (int n = 0; n < thread_samples; ++n) {
                const float2 value = u[n + group_taps - 1 - k];
                add_tap(group.taps[k], value.x, value.y, sum[n].x, sum[n].y);
            }
        }
    }
}

// Writes the outputs for in[0] to in[count - 1]. The input is zero outside [begin, end).
extern "C" __global__ void __launch_bounds__(block_threads, resident_threads / block_threads)
    predistort(const Model model, const float2* __restrict__ in, int begin, int end, int count,
               float2* __restrict__ out, u64* limited_total) {
    __shared__ float2 staged[max_reach + tile + max_reach];
    float2* const x = staged + max_reach;
    const int thread = threadIdx.x, start = blockIdx.x * tile;
    const float2 zero = make_float2(0, 0);

    // Every load is issued before any is waited for.
    float2 values[thread_samples];
#pragma unroll
    for (int n = 0; n < thread_samples; ++n)
        values[n] = input_at(in, 0, end, start + n * block_threads + thread);
    const float2 before = thread < model.past ? input_at(in, begin, end, start - 1 - thread) : zero;
    const float2 after = thread < model.future ? input_at(in, 0, end, start + tile + thread) : zero;
#pragma unroll
    for (int n = 0; n < thread_samples; ++n)
        x[n * block_threads + thread] = values[n];
    if (thread < max_reach) {
        x[-1 - thread] = before;
        x[tile + thread] = after;
    }
    for (int n = thread + block_threads; n < max(model.past, model.future); n += block_threads) {
        x[-1 - n] = input_at(in, begin, end, start - 1 - n);
        x[tile + n] = input_at(in, 0, end, start + tile + n);
    }
    __syncthreads();

    const int own = thread * thread_samples;
#pragma unroll
    for (int n = 0; n < thread_samples; ++n)
        values[n] = make_float2(model.constant_re, model.constant_im);
    add_groups(model, x + own, values);

    // Back through shared memory, so that a warp writes neighbouring samples.
    __syncthreads();
#pragma unroll
    for (int n = 0; n < thread_samples; ++n)
        x[own + n] = values[n];
    __syncthreads();
    int limited = 0;
#pragma unroll
    for (int n = 0; n < thread_samples; ++n) {
        const int index = n * block_threads + thread;
        float2 z = x[index];
        if (start + index < count) {
            if (model.limit > 0)
                limited += limit_magnitude(model.limit, z.x, z.y);
            out[start + index] = z;
        }
    }
    if (limited)
        atomicAdd(limited_total, static_cast<u64>(limited));
}

} // namespace gnsslab
