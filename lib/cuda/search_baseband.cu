// The steps between the FFTs that take a window of samples to a search's rate and carrier, and
// then to its spectra. CpuCorrelator does the same in NumPy. Each grid is (tile, row).
#include <gnuradio/gnsslab/portable.h>
#include <gnuradio/gnsslab/small_dft.h>

namespace gnsslab {

// Mirrored by RESAMPLING in compute/search/cuda.py.
struct Resampling {
    double period;        // in input samples
    double carrier_turns; // in an input sample
    double mean_re, mean_im, gain;
    i64 first_sample, end_sample; // of those that are on the device
    i64 count;                    // of the whole baseband
    i32 first_period;
    i32 length; // input samples in about two periods
    i32 shift;  // the carrier's bin
    i32 lags;
    i32 is_real;
};

GNSSLAB_INLINE int column() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

GNSSLAB_INLINE float2 turned_far(float2 x, double turns) {
    float2 phasor;
    sincospif(2 * static_cast<float>(turns - rint(turns)), &phasor.y, &phasor.x);
    return times(x, phasor);
}

// Not fused with what follows, so that every kernel rounds it alike.
GNSSLAB_INLINE double centre(const Resampling& job) {
    return __dmul_rn(job.first_period + blockIdx.y + 0.5, job.period);
}

GNSSLAB_INLINE double exact_start(const Resampling& job) {
    return centre(job) - 0.5 * job.length;
}

extern "C" __global__ void cut_windows(const Resampling job, const float* __restrict__ samples,
                                       float2* __restrict__ windows) {
    if (column() >= job.length)
        return;
    const i64 sample = llrint(exact_start(job)) + column(), n = sample - job.first_sample;
    float2 x = make_float2(0, 0);
    if (n >= 0 && sample < job.end_sample) {
        x = job.is_real ? make_float2(samples[n], 0) : reinterpret_cast<const float2*>(samples)[n];
        // In floats, as the host does it for a window that is replayed.
        const float mean_re = job.mean_re, mean_im = job.mean_im, gain = job.gain;
        x = make_float2((x.x - mean_re) * gain, (x.y - mean_im) * gain);
    }
    windows[static_cast<i64>(blockIdx.y) * job.length + column()] = x;
}

extern "C" __global__ void cut_band(const Resampling job, const float2* __restrict__ spectra,
                                    float2* __restrict__ bands) {
    const int bins = 2 * job.lags;
    if (column() >= bins)
        return;
    const int bin = (column() < job.lags ? column() : column() - bins) + job.shift;
    float2 x = make_float2(0, 0);
    if (2 * abs(bin) <= job.length) {
        x = spectra[static_cast<i64>(blockIdx.y) * job.length + (bin + job.length) % job.length];
        const double late = exact_start(job) - rint(exact_start(job));
        x = turned_far(make_float2(x.x / job.length, x.y / job.length), late * bin / job.length);
    }
    bands[static_cast<i64>(blockIdx.y) * bins + column()] = x;
}

extern "C" __global__ void join_periods(const Resampling job, const float2* __restrict__ blocks,
                                        float2* __restrict__ baseband) {
    const i64 n = (static_cast<i64>(job.first_period) + blockIdx.y) * job.lags + column();
    if (column() >= job.lags || n >= job.count)
        return;
    const double from_centre = (column() - 0.5 * job.lags) / (2 * job.lags);
    const double turns = 0.5 * job.shift - job.carrier_turns * centre(job) +
                         (job.shift - job.carrier_turns * job.length) * from_centre;
    const i64 middle = (2ll * blockIdx.y) * job.lags + job.lags / 2;
    baseband[n] = turned_far(blocks[middle + column()], turns);
}

// Cuts blocks of two periods, and mixes each by parts of a bin. The grid is (tile, block, mixer).
extern "C" __global__ void mix_blocks(const float2* __restrict__ baseband, i64 count, i32 lags,
                                      const float2* __restrict__ mixers,
                                      float2* __restrict__ blocks) {
    const i64 bins = 2 * lags, n = static_cast<i64>(blockIdx.y) * lags + column();
    if (column() < bins)
        blocks[(blockIdx.z * gridDim.y + blockIdx.y) * bins + column()] =
            n < count ? times(baseband[n], mixers[blockIdx.z * bins + column()])
                      : make_float2(0, 0);
}

} // namespace gnsslab
