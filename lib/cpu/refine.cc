#include "cpu/refine.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <vector>

namespace gnsslab::cpu {
namespace {

using Amplitude = std::complex<double>;

constexpr double pi = 3.14159265358979323846;
constexpr int reach = nearby_lags / 2;
// Of a period, each short enough to ignore the Doppler error within it.
constexpr int parts = 8;
constexpr int lag_steps = 32; // of a sample

struct Period {
    Complex sums[parts][nearby_lags];
    double late;    // samples by which the code begins after the first that was summed
    double covered; // the share of it that lies in the window
    Amplitude prompt[parts];
};

// Lanczos interpolation between the lags, at a position within 4 samples of the middle one.
Amplitude interpolate(const Complex (&lags)[nearby_lags], double position) {
    static const auto table = [] {
        std::vector<std::array<float, nearby_lags>> rows(8 * lag_steps + 1);
        const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); };
        for (size_t row = 0; row < rows.size(); ++row)
            for (int j = 0; j < nearby_lags; ++j) {
                const double x = static_cast<double>(row) / lag_steps - 4 - (j - reach);
                rows[row][j] = std::abs(x) < 6 ? sinc(x) * sinc(x / 6) : 0;
            }
        return rows;
    }();
    const auto& weights = table[static_cast<int>((position + 4) * lag_steps + 0.5)];
    float re = 0, im = 0;
    for (int j = 0; j < nearby_lags; ++j) {
        re += weights[j] * lags[j].re;
        im += weights[j] * lags[j].im;
    }
    return {re, im};
}

// The top of the parabola through the highest of `count` points from centre - span to centre +
// span.
template <typename Height> double summit(double centre, double span, int count, Height height) {
    const double step = 2 * span / (count - 1);
    std::vector<double> heights(count);
    for (int i = 0; i < count; ++i)
        heights[i] = height(centre - span + i * step);
    const int top = std::max_element(heights.begin(), heights.end()) - heights.begin();
    double place = top;
    if (0 < top && top < count - 1)
        place += (heights[top + 1] - heights[top - 1]) /
                 (4 * heights[top] - 2 * (heights[top + 1] + heights[top - 1]));
    return centre - span + place * step;
}

struct Fit {
    double energy = 0;
    double weighted_energy = 0;
    Amplitude weighted_squares = 0;
};

// How well the periods fit a Doppler error, in cycles a period.
Fit fit(const std::vector<Period>& periods, double cycles) {
    Amplitude turns[parts] = {std::polar(1.0, -pi * cycles / parts)};
    for (int s = 1; s < parts; ++s)
        turns[s] = turns[s - 1] * turns[0] * turns[0];
    const Amplitude each_period = std::polar(1.0, -4 * pi * cycles);
    Amplitude turn = 1;
    Fit result;
    for (const Period& period : periods) {
        Amplitude sum = 0;
        for (int s = 0; s < parts; ++s)
            sum += period.prompt[s] * turns[s];
        const double weight = 1 / std::max(period.covered, 0.05);
        result.energy += std::norm(sum);
        result.weighted_energy += weight * std::norm(sum);
        result.weighted_squares += weight * sum * sum * turn;
        turn *= each_period;
    }
    return result;
}

} // namespace

Peak refine(NearbyKernel* correlate, const Complex* samples, i64 count, const float* replica,
            int period_samples, double carrier_cycles, double lag, double doppler) {
    std::vector<float> wrapped(replica + period_samples - reach, replica + period_samples);
    wrapped.insert(wrapped.end(), replica, replica + period_samples);
    wrapped.insert(wrapped.end(), replica, replica + reach + 65);
    const auto phase = [&](i64 n) {
        return static_cast<u32>(std::llround(doppler * n / period_samples * 0x1p32));
    };

    const double length = period_samples * (1 - doppler / carrier_cycles);
    std::vector<Period> periods(static_cast<size_t>(std::ceil((count - lag) / length)) + 1);
    double covered = 0, covered_squares = 0;
    for (size_t b = 0; b < periods.size(); ++b) {
        Period& period = periods[b];
        const double exact = lag + length * (b - 1.0);
        const i64 start = std::llround(exact);
        const auto edge = [&](i64 s) {
            return std::clamp<i64>(start + s * period_samples / parts, 0, count);
        };
        for (int s = 0; s < parts; ++s)
            if (const i64 size = edge(s + 1) - edge(s))
                correlate(samples + edge(s), size, wrapped.data() + (edge(s) - start),
                          phase(edge(s)), phase(1), period.sums[s]);
        period.late = exact - start;
        period.covered = static_cast<double>(edge(parts) - edge(0)) / period_samples;
        covered += period.covered;
        covered_squares += period.covered * period.covered;
    }

    // Wide enough to reach a BOC signal's main peak from a side peak.
    const double lag_error = summit(0, 2.5, 21, [&](double trial) {
        double energy = 0;
        for (const Period& period : periods) {
            Amplitude sum = 0;
            for (const auto& part : period.sums)
                sum += interpolate(part, period.late + trial);
            energy += std::norm(sum);
        }
        return energy;
    });
    for (Period& period : periods)
        for (int s = 0; s < parts; ++s)
            period.prompt[s] = interpolate(period.sums[s], period.late + lag_error) /
                               static_cast<double>(period_samples);

    double cycles = summit(0, 1, 41, [&](double f) { return fit(periods, f).weighted_energy; });
    // Squaring takes the signs off, and lets the carrier's phase count across the whole window.
    cycles = summit(cycles, 0.3, 5 * periods.size() + 11, [&](double f) {
        const Fit trial = fit(periods, f);
        return trial.weighted_energy + std::abs(trial.weighted_squares);
    });

    // The lag was measured at the middle of the window and of each period.
    const double slip =
        (cycles * (count / 2.0 - lag) + doppler * period_samples / 2) / carrier_cycles;
    const double part_gain = cycles ? std::sin(pi * cycles / parts) / (pi * cycles / parts) : 1;
    return {lag + lag_error + slip, doppler + cycles,
            fit(periods, cycles).energy / (part_gain * part_gain * covered_squares),
            covered / covered_squares};
}

} // namespace gnsslab::cpu
