#include "cpu/bursts.h"
#include "cpu/fft.h"

#include <gnuradio/gnsslab/channel.h>

namespace gnsslab::cpu::GNSSLAB_ISA {
namespace {

void copy_cells(const HeadSearch& search, const Complexes* correlation, int lag, Complex* cells) {
    for (int n = 0; n < 3; ++n) {
        const int at = (lag + n - 1) & (search.bins - 1);
        const Complexes& vector = correlation[search.lag_rows[at / lanes]];
        cells[n] = {vector.re[at % lanes], vector.im[at % lanes]};
    }
}

GNSSLAB_INLINE Floats power(const Complexes& v) {
    return v.re * v.re + v.im * v.im;
}

GNSSLAB_INLINE bool any_above(Floats values, float threshold) {
    const auto above = values > threshold;
    u64 words[lanes / 2], any = 0;
    __builtin_memcpy(words, &above, sizeof words);
    for (const u64 word : words)
        any |= word;
    return any;
}

// Returns -1 if there are too many.
int find_lags(const HeadSearch& search, const Complexes* correlation, const float* thresholds,
              float factor, int* lags) {
    constexpr int vectors = floor_lags / lanes;
    int count = 0;
    for (int group = 0; group < search.floors; ++group) {
        Floats powers[vectors], peak{};
        for (int m = 0; m < vectors; ++m) {
            powers[m] = power(correlation[search.lag_rows[group * vectors + m]]);
            peak = powers[m] > peak ? powers[m] : peak;
        }
        const float threshold = factor * thresholds[group];
        if (!any_above(peak, threshold))
            continue;
        for (int n = 0; n < floor_lags; ++n)
            if (powers[n / lanes][n % lanes] > threshold) {
                if (count == most_row_hits)
                    return -1;
                lags[count++] = group * floor_lags + n;
            }
    }
    return count;
}

float total(Floats values) {
    float sum = 0;
    for (int i = 0; i < lanes; ++i)
        sum += values[i];
    return sum;
}

typedef float Pair __attribute__((vector_size(sizeof(Complex))));
constexpr int piece = 64; // whose arithmetic is done in vectors, ahead of what cannot be

// Leaves in running[n] the sum of the first n samples from `first` on, with the carrier taken off.
void integrate(const Despreading& job, const Symbol& symbol, i64 first, int count, Pair* running) {
    const u32 phase = to_turns(symbol.cycles + (first - symbol.start) * symbol.cycles_per_sample);
    const u32 step = to_turns(symbol.cycles_per_sample);
    float cosines[piece], sines[piece];
    for (int n = 0; n < piece; ++n) {
        cosines[n] = cosine(step * n);
        sines[n] = sine(step * n);
    }
    Pair sum = running[0] = Pair{};
    for (int done = 0; done < count; done += piece) {
        const i64 at = first + done;
        Complex padded[piece];
        const bool is_inside = at >= 0 && at + piece <= job.sample_count;
        for (int n = 0; n < piece && !is_inside; ++n)
            padded[n] = at + n >= 0 && at + n < job.sample_count ? job.samples[at + n] : Complex{};
        const Complex* in = is_inside ? job.samples + at : padded;
        const float c0 = cosine(phase + step * done), s0 = sine(phase + step * done);
        float re[piece], im[piece];
        for (int n = 0; n < piece; ++n) {
            const float c = c0 * cosines[n] - s0 * sines[n], s = s0 * cosines[n] + c0 * sines[n];
            re[n] = in[n].re * c + in[n].im * s;
            im[n] = in[n].im * c - in[n].re * s;
        }
#pragma GCC unroll 4
        for (int n = 0; n < piece; n += 2) {
            const Pair a{re[n], im[n]}, b{re[n + 1], im[n + 1]};
            running[done + n + 1] = sum + a;
            running[done + n + 2] = sum += a + b;
        }
    }
}

// Writes the integrals over `count` chips, the first of which begins `edge` samples in.
void integrate_chips(const Pair* running, float edge, float chip_samples, int count,
                     float* __restrict re, float* __restrict im) {
    for (int done = 0; done <= count; done += piece) {
        int index[piece];
        float before[piece], left[piece], right[piece], after[piece];
        for (int n = 0; n < piece; ++n) {
            const float position = edge + (done + n) * chip_samples;
            index[n] = static_cast<int>(position);
            // A cubic: at two samples a chip, a line would shift the correlation twice as far.
            const float t = position - index[n], bend = t * (t - 1) * (1.0f / 6);
            before[n] = bend * (2 - t);
            after[n] = bend * (1 + t);
            left[n] = 1 - t - 2 * before[n] + after[n];
            right[n] = t + before[n] - 2 * after[n];
        }
        for (int n = 0; n < piece && done + n <= count; ++n) {
            const Pair* at = running + index[n];
            const Pair sum =
                before[n] * at[-1] + left[n] * at[0] + right[n] * at[1] + after[n] * at[2];
            re[done + n] = sum[0];
            im[done + n] = sum[1];
        }
    }
    for (int chip = 0; chip < count; ++chip) {
        re[chip] = re[chip + 1] - re[chip];
        im[chip] = im[chip + 1] - im[chip];
    }
}

float dot(const float* a, const float* b, int count) {
    Floats sums{};
    int n = 0;
    for (; n + lanes <= count; n += lanes)
        sums += load(a + n) * load(b + n);
    float sum = total(sums);
    for (; n < count; ++n)
        sum += a[n] * b[n];
    return sum;
}

} // namespace

i64 search_head(const HeadSearch& search, const float* band, const float* replica,
                const float* thresholds, Hit* hits) {
    const i64 vectors = search.bins / lanes;
    thread_local Scratch scratch;
    Complexes* both = scratch.reserve(2 * vectors);
    i64 count = 0, unfinished = 0;
    for (int row = 0; row < search.rows; ++row) {
        Complexes *current = both + row % 2 * vectors, *previous = both + (1 - row % 2) * vectors;
        const auto product = [&](i64 tile, int j) {
            const float* re = band + i64{2} * j * search.segment + row * search.row_bins + tile;
            return times({load(re), load(re + search.segment)}, load_row(replica, tile + j));
        };
        transform_tiles(product, vectors, search.first_turns, search.roots, current);
        for (; unfinished < count; ++unfinished)
            copy_cells(search, current, hits[unfinished].lag, hits[unfinished].cells[2]);
        int lags[most_row_hits];
        int found = -1;
        for (float factor = 1; found < 0; factor *= 1.5f) // a crowded row keeps its highest
            found = find_lags(search, current, thresholds, factor, lags);
        for (int n = 0; n < found; ++n) {
            Hit& hit = hits[count++] = {0, row, lags[n], {}};
            if (row)
                copy_cells(search, previous, hit.lag, hit.cells[0]);
            copy_cells(search, current, hit.lag, hit.cells[1]);
        }
    }
    return count;
}

float despread(const Despreading& job, const Symbol& symbol, Complex* sums) {
    const int margin = (job.reach + 3) / 4, chips = job.symbol_chips + 2 * margin;
    const double edge = symbol.start + 0.5 - margin * job.chip_samples;
    const i64 first = static_cast<i64>(floor(edge)) - 1;
    const int count = static_cast<int>((chips + 1) * job.chip_samples) + 5;
    thread_local Scratch samples, integrals;
    auto* running = reinterpret_cast<Pair*>(samples.reserve((count + piece) / lanes + 1));
    float* re = reinterpret_cast<float*>(integrals.reserve(chips / lanes + 1));
    float* im = re + chips + 1;
    integrate(job, symbol, first, count, running);

    const float* code = job.code + symbol.first_chip;
    float energy = 0;
    for (int tap = 0; tap < 4 && tap <= 2 * job.reach; ++tap) {
        const int quarters = 4 * margin - job.reach + tap;
        integrate_chips(running, edge - first + quarters % 4 * job.chip_samples / 4,
                        job.chip_samples, chips, re, im);
        // Taps a whole chip apart share their chips.
        for (int n = tap, at = quarters / 4; n <= 2 * job.reach; n += 4, ++at) {
            sums[n] = {dot(code, re + at, job.symbol_chips), dot(code, im + at, job.symbol_chips)};
            if (n == job.reach)
                energy = dot(re + at, re + at, job.symbol_chips) +
                         dot(im + at, im + at, job.symbol_chips);
        }
    }
    return energy;
}

} // namespace gnsslab::cpu::GNSSLAB_ISA
