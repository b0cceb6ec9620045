// The CPU back end's predistorter.
#ifndef GNSSLAB_CPU_PREDISTORT_H
#define GNSSLAB_CPU_PREDISTORT_H

#include <gnuradio/gnsslab/tap_group.h>

namespace gnsslab::cpu {

// Writes the outputs for inputs [first, first + count), and returns how many it limited. Samples
// are I, Q pairs, and the input is zero outside [0, in_count).
using PredistortKernel = int(const Model& model, const float* in, i64 in_count, i64 first,
                             int count, float* out);

namespace portable {
PredistortKernel predistort;
}
namespace avx2 {
PredistortKernel predistort;
}
namespace avx512 {
PredistortKernel predistort;
}

} // namespace gnsslab::cpu

#endif
