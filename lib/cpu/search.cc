// Multiply, inverse FFT and power in one go, so that a correlation never leaves the cache.
#include "cpu/search.h"
#include "cpu/fft.h"

#include <gnuradio/gnsslab/channel.h>

namespace gnsslab::cpu::GNSSLAB_ISA {
namespace {

void shift_and_tile(const Complex* spectrum, int bins, int shift, u32 ramp, Complexes* tiled) {
    const int rows = bins / lanes;
    for (int row = 0; row < rows; ++row) {
        const int bin = row % lanes * rows + row / lanes * lanes;
        const int from = (bin + shift) & (bins - 1);
        Complex wrapped[lanes];
        const Complex* in = spectrum + from;
        if (from + lanes > bins) {
            for (int i = 0; i < lanes; ++i)
                wrapped[i] = spectrum[(from + i) & (bins - 1)];
            in = wrapped;
        }
        const u32 phase = ramp * static_cast<u32>(bin < bins / 2 ? bin : bin - bins);
        float re[lanes], im[lanes];
#pragma GCC unroll 1
        for (int i = 0; i < lanes; ++i) {
            const float c = cosine(phase + ramp * i), s = sine(phase + ramp * i);
            re[i] = in[i].re * c - in[i].im * s;
            im[i] = in[i].re * s + in[i].im * c;
        }
        tiled[row] = {load(re), load(im)};
    }
}

// Conjugated, so that the inverse transform gives the forward one's powers.
GNSSLAB_INLINE Complexes conjugate_input(const Blocks& blocks, i64 block, int first) {
    if (first >= blocks.length)
        return {Floats{}, Floats{}};
    const Complex* in = blocks.samples + block * blocks.block_step + first * blocks.sample_step;
    Complex gathered[lanes];
    float weights[lanes];
    const float* window = blocks.window ? blocks.window + first : nullptr;
    if (first + lanes > blocks.length) {
        for (int i = 0; i < lanes; ++i) {
            const bool is_inside = first + i < blocks.length;
            gathered[i] = is_inside ? in[i * blocks.sample_step] : Complex{};
            weights[i] = is_inside && window ? window[i] : 1;
        }
        in = gathered, window = weights;
    } else if (blocks.sample_step != 1) {
        for (int i = 0; i < lanes; ++i)
            gathered[i] = in[i * blocks.sample_step];
        in = gathered;
    }
    float re[lanes], im[lanes];
#pragma GCC unroll 1
    for (int i = 0; i < lanes; ++i)
        re[i] = in[i].re, im[i] = -in[i].im;
    const Complexes x{load(re), load(im)};
    return window ? Complexes{x.re * load(window), x.im * load(window)} : x;
}

void correlate(const Search& search, const Complexes* spectrum, const float* replica,
               Complexes* out) {
    const auto product = [&](i64 tile, int j) {
        return times(spectrum[tile + j], load_row(replica, tile + j));
    };
    transform_tiles(product, search.bins / lanes, search.first_turns, search.roots, out);
}

// Returns the part of what was added that is only the gain of joining a head to a tail.
Floats add_power(const Search& search, const Complexes* correlation, Floats* power) {
    Floats gains{};
    for (int m = 0; m < search.bins / lanes / 2; ++m) {
        const Complexes* head = correlation + search.lag_rows[m];
        Floats sum = head->re * head->re + head->im * head->im;
        if (search.lone_period) {
            const Complexes* tail = head + 1; // a period earlier, in bit-reversed order
            const Floats gain = joining_gain(head->re, head->im, tail->re, tail->im);
            sum += tail->re * tail->re + tail->im * tail->im + gain;
            gains += gain;
        }
        power[m] += sum;
    }
    return gains;
}

RowStats summarise(const Floats* power, int rows, Floats gains) {
    Floats sum = -gains, squares{}, peak{}, peak_row{};
    for (int m = 0; m < rows; ++m) {
        sum += power[m];
        squares += power[m] * power[m];
        peak_row = power[m] > peak ? Floats{} + static_cast<float>(m) : peak_row;
        peak = power[m] > peak ? power[m] : peak;
    }
    RowStats stats{};
    for (int i = 0; i < lanes; ++i) {
        stats.sum += sum[i];
        stats.sum_of_squares += squares[i];
        if (peak[i] > stats.peak) {
            stats.peak = peak[i];
            stats.lag = static_cast<int>(peak_row[i]) * lanes + i;
        }
    }
    return stats;
}

} // namespace

void search_rows(const Search& search, const DopplerBin& doppler, int first, int count,
                 RowStats* stats, int stride) {
    const i64 bins = search.bins, rows = bins / lanes;
    thread_local Scratch scratch;
    Complexes* spectrum = scratch.reserve(2 * rows + count * (rows / 4 + 1));
    Complexes* correlation = spectrum + rows;
    Floats* power = &correlation[rows].re;
    Floats* gains = power + count * rows / 2;
    __builtin_memset(power, 0, count * (rows / 2 + 1) * sizeof(Floats));
    for (i64 block = 0; block < search.blocks; ++block) {
        shift_and_tile(search.spectra + (doppler.spectrum * search.blocks + block) * bins,
                       search.bins, doppler.shift,
                       to_turns(static_cast<double>(doppler.drift) * block), spectrum);
        for (i64 replica = 0; replica < count * search.components; ++replica) {
            const i64 satellite = replica / search.components;
            correlate(search, spectrum,
                      search.replicas + (first * search.components + replica) * 2 * bins,
                      correlation);
            gains[satellite] += add_power(search, correlation, power + satellite * rows / 2);
        }
    }
    for (i64 s = 0; s < count; ++s)
        stats[s * stride] = summarise(power + s * rows / 2, rows / 2, gains[s]);
}

void correlate_nearby(const Complex* samples, int count, const float* replica, int lags, u32 phase,
                      u32 phase_step, Complex* sums) {
    constexpr int piece = 64;
    Complexes totals[nearby_lags] = {};
    for (int done = 0; done < count; done += piece) {
        float re[piece] = {}, im[piece] = {};
        const int length = count - done < piece ? count - done : piece;
        for (int n = 0; n < length; ++n) {
            const u32 turns = phase + phase_step * (done + n);
            const Complex x = samples[done + n];
            re[n] = x.re * cosine(turns) + x.im * sine(turns);
            im[n] = x.im * cosine(turns) - x.re * sine(turns);
        }
        for (int lag = 0; lag < lags; ++lag)
            for (int n = 0; n < piece; n += lanes) {
                const Floats code = load(replica + done + n + lags - 1 - lag);
                totals[lag].re += code * load(re + n);
                totals[lag].im += code * load(im + n);
            }
    }
    for (int lag = 0; lag < lags; ++lag) {
        sums[lag] = {};
        for (int i = 0; i < lanes; ++i)
            sums[lag] = {sums[lag].re + totals[lag].re[i], sums[lag].im + totals[lag].im[i]};
    }
}

void fit_dopplers(const Prompts* periods, int period_count, double first, double step, int count,
                  DopplerFit* fits) {
    for (int done = 0; done < count; done += lanes) {
        const auto turned_back = [&](double periods_on) {
            const u32 start = to_turns(-periods_on * (first + done * step));
            const u32 each = to_turns(-periods_on * step);
            float re[lanes], im[lanes];
#pragma GCC unroll 1
            for (int i = 0; i < lanes; ++i)
                re[i] = cosine(start + each * i), im[i] = sine(start + each * i);
            return Complexes{load(re), load(im)};
        };
        Complexes part_turns[period_parts];
        for (int s = 0; s < period_parts; ++s)
            part_turns[s] = turned_back((s + 0.5) / period_parts);
        const Complexes each_period = turned_back(2); // for squares
        Complexes turn = turned_back(0), squares = {};
        Floats energy = {}, weighted_energy = {};
        for (int p = 0; p < period_count; ++p, turn = times(turn, each_period)) {
            Complexes sum = {};
            for (int s = 0; s < period_parts; ++s) {
                const Complexes part = times(part_turns[s], periods[p].parts[s]);
                sum = {sum.re + part.re, sum.im + part.im};
            }
            const Floats power = sum.re * sum.re + sum.im * sum.im;
            const Complexes square = times(times(sum, sum), turn);
            energy += power;
            weighted_energy += periods[p].weight * power;
            squares.re += periods[p].weight * square.re;
            squares.im += periods[p].weight * square.im;
        }
        for (int i = 0; i < lanes && done + i < count; ++i)
            fits[done + i] = {energy[i], weighted_energy[i], {squares.re[i], squares.im[i]}};
    }
}

void power_spectrum(const Blocks& blocks, float* spectrum) {
    const int rows = blocks.bins / lanes;
    thread_local Scratch scratch;
    Complexes* tiled = scratch.reserve(2 * rows);
    Complexes* transformed = tiled + rows;
    for (i64 block = 0; block < blocks.count; ++block) {
        for (int j = 0, first = 0; j < lanes; ++j)
            for (int tile = 0; tile < rows; tile += lanes, first += lanes)
                tiled[tile + j] = conjugate_input(blocks, block, first);
        transform_tiles([&](i64 tile, int j) { return tiled[tile + j]; }, rows, blocks.first_turns,
                        blocks.roots, transformed);
        for (int m = 0; m < rows; ++m) {
            const Complexes& x = transformed[blocks.lag_rows[m]];
            float* sums = spectrum + m * lanes;
            store(sums, x.re * x.re + x.im * x.im + (block ? load(sums) : Floats{}));
        }
    }
}

Extent extent(const float* values, int count) {
    Extent result = {};
    for (int n = 0; n < count; ++n) {
        const u32 magnitude = bit_cast<u32>(values[n]) & 0x7FFFFFFF;
        result.largest = magnitude > result.largest ? magnitude : result.largest;
    }
    constexpr int width = 2 * lanes;
    double sums[width] = {};
    int done = 0;
    for (; done + width <= count; done += width)
        for (int i = 0; i < width; ++i)
            sums[i] += values[done + i];
    for (int i = 0; i < width; ++i)
        result.sums[i % 2] += sums[i] + (done + i < count ? values[done + i] : 0);
    return result;
}

} // namespace gnsslab::cpu::GNSSLAB_ISA
