// The predistorter, a tile at a time, so that nothing between input and output leaves the L1 cache.
// All arithmetic is on whole vectors: no bit depends on where in a tile a sample falls.
#include "cpu/predistort.h"
#include "cpu/vector_math.h"

namespace gnsslab::cpu::GNSSLAB_ISA {
namespace {

constexpr int tile = 512;
// Whole vectors run past the last sample wanted, and a group's u begins a vector early.
constexpr int margin = max_reach + 32;
constexpr int floats_per_line = 16;
// Summed side by side, so that no multiply-add waits for the one before it.
constexpr int run_vectors = 4;
constexpr int run = run_vectors * lanes;
static_assert(lanes >= group_taps - 1 && tile % run == 0);

// Values at [-margin, tile + margin).
struct Row {
    alignas(64) float values[tile + 2 * margin];

    float* at(int n) {
        return values + margin + n;
    }
};

struct Rows {
    Row re, im;
};

int whole_vectors(int count) {
    return (count + lanes - 1) / lanes * lanes;
}

void split(const float* __restrict in, int count, float* __restrict re, float* __restrict im) {
    for (int n = 0; n < count; ++n) {
        re[n] = in[2 * n];
        im[n] = in[2 * n + 1];
    }
}

void join(const float* __restrict re, const float* __restrict im, int count,
          float* __restrict out) {
    for (int n = 0; n < count; ++n) {
        out[2 * n] = re[n];
        out[2 * n + 1] = im[n];
    }
}

// Fills [begin, end) of `x` and of its squared magnitude; sample 0 is input `first`.
void read_input(const float* in, i64 in_count, i64 first, int begin, int end, float max_power,
                Rows& x, Row& power) {
    const int low = first + begin < 0 ? static_cast<int>(-first) : begin;
    const int high = first + end > in_count ? static_cast<int>(in_count - first) : end;
    for (int n = begin; n < low; ++n)
        *x.re.at(n) = *x.im.at(n) = 0;
    split(in + 2 * (first + low), high - low, x.re.at(low), x.im.at(low));
    for (int n = high; n < end; ++n)
        *x.re.at(n) = *x.im.at(n) = 0;
    for (int n = begin; n < end; n += lanes) {
        const Floats re = load(x.re.at(n)), im = load(x.im.at(n));
        const Floats square = re * re + im * im;
        store(power.at(n), square < max_power ? square : max_power);
    }
}

// u = from * |x|^step over [-lanes, end), with `power` holding |x|^2.
void raise(const float* from_re, const float* from_im, const float* power, int step, int end,
           Rows& u) {
    for (int n = -lanes; n < end; n += lanes) {
        const Floats square = load(power + n);
        Floats factor = step >= 2 ? square : Floats{} + 1;
        for (int done = 4; done <= step; done += 2)
            factor *= square;
        if (step % 2) {
            float root[lanes];
            for (int lane = 0; lane < lanes; ++lane)
                root[lane] = __builtin_sqrtf(power[n + lane]);
            factor *= load(root);
        }
        store(u.re.at(n), load(from_re + n) * factor);
        store(u.im.at(n), load(from_im + n) * factor);
    }
}

// Otherwise the compiler repeats an unaligned load for each of its uses.
GNSSLAB_INLINE Floats load_once(const float* from) {
    Floats values = load(from);
#ifdef __x86_64__
    asm("" : "+v"(values));
#endif
    return values;
}

// The memory bus would idle during this, so it fetches a tile of samples at `upcoming`.
void add_group(const TapGroup& group, const float* u_re, const float* u_im, int end, Rows& sum,
               const float* upcoming) {
    for (int n = 0; n < end; n += run) {
        for (int line = 0; line < 2 * run; line += floats_per_line)
            __builtin_prefetch(upcoming + 2 * n + line);
        Floats re[run_vectors], im[run_vectors];
        for (int v = 0; v < run_vectors; ++v) {
            re[v] = load(sum.re.at(n + v * lanes));
            im[v] = load(sum.im.at(n + v * lanes));
        }
#pragma GCC unroll 1
        for (int k = 0; k < group_taps; ++k) {
            for (int v = 0; v < run_vectors; ++v) {
                const int at = n + v * lanes - k;
                add_tap(group.taps[k], load_once(u_re + at), load_once(u_im + at), re[v], im[v]);
            }
        }
        for (int v = 0; v < run_vectors; ++v) {
            store(sum.re.at(n + v * lanes), re[v]);
            store(sum.im.at(n + v * lanes), im[v]);
        }
    }
}

int limit_tile(float limit, int count, Rows& sum) {
    float *re = sum.re.at(0), *im = sum.im.at(0);
    int near = 0, limited = 0;
    const float near_power = 0.999f * limit * limit;
    for (int n = 0; n < count; ++n)
        near |= !(re[n] * re[n] + im[n] * im[n] <= near_power);
    for (int n = 0; near && n < count; ++n)
        limited += limit_magnitude(limit, re[n], im[n]);
    return limited;
}

int predistort_tile(const Model& model, const float* in, i64 in_count, i64 first, int count,
                    float* out) {
    Rows x, u, sum;
    Row power;
    const int end = (count + run - 1) / run * run;
    read_input(in, in_count, first, -whole_vectors(model.past) - lanes,
               end + whole_vectors(model.future), model.max_power, x, power);
    for (int n = 0; n < end; n += lanes) {
        store(sum.re.at(n), Floats{} + model.constant_re);
        store(sum.im.at(n), Floats{} + model.constant_im);
    }

    const float *u_re = nullptr, *u_im = nullptr;
    for (int g = 0; g < model.group_count; ++g) {
        const TapGroup& group = model.groups[g];
        if (group.is_first) {
            u_re = x.re.at(-group.delay);
            u_im = x.im.at(-group.delay);
        }
        if (group.power_step) {
            raise(u_re, u_im, power.at(-group.delay - group.lag), group.power_step, end, u);
            u_re = u.re.at(0);
            u_im = u.im.at(0);
        }
        add_group(group, u_re, u_im, end, sum, g == 0 ? out : in + 2 * (first + count));
    }

    const int limited = model.limit > 0 ? limit_tile(model.limit, count, sum) : 0;
    join(sum.re.at(0), sum.im.at(0), count, out);
    return limited;
}

} // namespace

int predistort(const Model& model, const float* in, i64 in_count, i64 first, int count,
               float* out) {
    int limited = 0;
    for (int done = 0; done < count; done += tile) {
        const int part = count - done < tile ? count - done : tile;
        limited += predistort_tile(model, in, in_count, first + done, part, out + 2 * done);
    }
    return limited;
}

} // namespace gnsslab::cpu::GNSSLAB_ISA
