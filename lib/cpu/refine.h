// A detection's code offset, Doppler and power between grid points.
#ifndef GNSSLAB_CPU_REFINE_H
#define GNSSLAB_CPU_REFINE_H

#include "cpu/search.h"

namespace gnsslab::cpu {

struct Peak {
    double lag;         // samples to the start of a code period
    double doppler;     // cycles in a code period
    double power;       // the squared amplitude, plus the noise of a period times `noise_share`
    double noise_share; // 1 for whole periods; more where they are cut
};

// `replica` is one code period at unit power, which lasts `carrier_cycles` of the carrier.
// Each period is summed apart from the others, so that no sign change matters.
Peak refine(NearbyKernel* correlate, const Complex* samples, i64 count, const float* replica,
            int period_samples, double carrier_cycles, double lag, double doppler);

} // namespace gnsslab::cpu

#endif
