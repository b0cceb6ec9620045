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

void correlate_nearby(const Complex* samples, int count, const float* replica, u32 phase,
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
        for (int lag = 0; lag < nearby_lags; ++lag)
            for (int n = 0; n < piece; n += lanes) {
                const Floats code = load(replica + done + n + nearby_lags - 1 - lag);
                totals[lag].re += code * load(re + n);
                totals[lag].im += code * load(im + n);
            }
    }
    for (int lag = 0; lag < nearby_lags; ++lag) {
        sums[lag] = {};
        for (int i = 0; i < lanes; ++i)
            sums[lag] = {sums[lag].re + totals[lag].re[i], sums[lag].im + totals[lag].im[i]};
    }
}

} // namespace gnsslab::cpu::GNSSLAB_ISA
