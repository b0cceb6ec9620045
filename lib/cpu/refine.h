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

// Fills one cell's sums. `replica` is one code period at unit power.
void sum_nearby(NearbyKernel* correlate, const Complex* samples, const float* replica,
                const SumShape& shape, const Cell& cell, Complex* sums);

// Takes the sums of period_parts parts at nearby_lags lags. Each period is fitted apart from the
// others, so that no sign change matters.
Peak refine(DopplerKernel* fit_dopplers, const Complex* sums, const SumShape& shape,
            const Cell& cell);

} // namespace gnsslab::cpu

#endif
