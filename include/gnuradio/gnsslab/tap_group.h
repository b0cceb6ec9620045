// A predistorter as kernels take it: a constant plus groups of taps, then a limiter.
#ifndef GNSSLAB_TAP_GROUP_H
#define GNSSLAB_TAP_GROUP_H

#include <gnuradio/gnsslab/portable.h>

#ifndef __CUDACC__
#include <math.h>
#endif

namespace gnsslab {

constexpr int group_taps = 5;
// No output depends on an input further away than this, either way.
constexpr int max_reach = 96;

// h u + g conj(u) as one real matrix, so a conjugate branch costs nothing beside its main branch.
struct alignas(16) Tap {
    float re_from_re, re_from_im, im_from_re, im_from_im;
};

// Consecutive taps on u(n) = x(n) |x(n - lag)|^power. Groups of one delay and lag follow each other
// by rising power, so that each takes its u from the last.
// Mirrored by TAP_GROUP in compute/predistort/plan.py.
struct TapGroup {
    i32 delay; // of the first tap; negative for a lead tap
    i32 lag;
    i32 is_first;   // u starts again as x
    i32 power_step; // and is multiplied by |x| this many times
    Tap taps[group_taps];
};

// Mirrored by MODEL in compute/predistort/plan.py.
struct Model {
    const TapGroup* groups;
    i32 group_count;
    i32 past; // inputs read before an output's own
    i32 future;
    float constant_re;
    float constant_im;
    float max_power; // the polynomials see no larger |x|^2
    float limit;     // of the output; zero for none
};

template <typename T> GNSSLAB_INLINE void add_tap(const Tap& tap, T u_re, T u_im, T& re, T& im) {
    re += tap.re_from_re * u_re;
    re += tap.re_from_im * u_im;
    im += tap.im_from_re * u_re;
    im += tap.im_from_im * u_im;
}

// Keeps the phase, and tells whether it acted. What is not finite becomes zero.
GNSSLAB_INLINE bool limit_magnitude(float limit, float& re, float& im) {
    const float power = fmaf(re, re, im * im);
    if (power <= limit * limit)
        return false;
    // A little short, so that rounding cannot leave the result above the limit.
    const float scale = 0.9999997f * limit / sqrtf(power);
    re = scale > 0 ? re * scale : 0;
    im = scale > 0 ? im * scale : 0;
    return true;
}

} // namespace gnsslab

#endif
