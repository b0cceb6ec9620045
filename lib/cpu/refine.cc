#include "cpu/refine.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

namespace gnsslab::cpu {
namespace {

constexpr double pi = 3.14159265358979323846;
constexpr int reach = nearby_lags / 2;
constexpr int lag_steps = 32; // of a sample

struct Period {
    const Complex* parts; // [part][lag]
    Complex whole[nearby_lags];
    double late; // samples by which the code begins after the first that was summed
};

// Lanczos interpolation between the lags, at a position within 4 samples of the middle one.
Complex interpolate(const Complex* lags, double position) {
    typedef float Pair __attribute__((vector_size(2 * sizeof(Complex))));
    // Each weight twice, for a real and an imaginary part. The last lag has a pair to itself.
    static const auto table = [] {
        std::vector<std::array<Pair, reach + 1>> rows(8 * lag_steps + 1);
        const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); };
        for (size_t row = 0; row < rows.size(); ++row)
            for (int n = 0; n < 2 * nearby_lags; ++n) {
                const double x = static_cast<double>(row) / lag_steps - 4 - (n / 2 - reach);
                rows[row][n / 4][n % 4] = std::abs(x) < 6 ? sinc(x) * sinc(x / 6) : 0;
            }
        return rows;
    }();
    const auto& weights = table[static_cast<int>((position + 4) * lag_steps + 0.5)];
    Pair sum = weights[reach] * Pair{lags[2 * reach].re, lags[2 * reach].im};
#pragma GCC unroll 8
    for (int j = 0; j < reach; ++j) {
        Pair pair;
        std::memcpy(&pair, lags + 2 * j, sizeof pair);
        sum += weights[j] * pair;
    }
    return {sum[0] + sum[2], sum[1] + sum[3]};
}

// The top of the parabola through the highest of `count` points from centre - span to centre +
// span. `fill` takes the first point, the step and room for the heights.
template <typename Fill> double summit(double centre, double span, int count, Fill fill) {
    const double step = 2 * span / (count - 1);
    std::vector<double> heights(count);
    fill(centre - span, step, heights);
    const int top = std::max_element(heights.begin(), heights.end()) - heights.begin();
    double place = top;
    if (0 < top && top < count - 1)
        place += (heights[top + 1] - heights[top - 1]) /
                 (4 * heights[top] - 2 * (heights[top + 1] + heights[top - 1]));
    return centre - span + place * step;
}

// Wide enough to reach a BOC signal's main peak from a side peak.
double lag_error(const std::vector<Period>& periods) {
    return summit(0, 2.5, 21, [&](double first, double step, std::vector<double>& energies) {
        for (const Period& period : periods)
            for (size_t n = 0; n < energies.size(); ++n) {
                const Complex sum = interpolate(period.whole, period.late + first + n * step);
                energies[n] += sum.re * sum.re + sum.im * sum.im;
            }
    });
}

// In cycles a period.
double doppler_error(DopplerKernel* fit_dopplers, const std::vector<Prompts>& prompts) {
    const auto best = [&](double centre, double span, int count, bool with_squares) {
        return summit(centre, span, count, [&](double first, double step, auto& heights) {
            std::vector<DopplerFit> fits(count);
            fit_dopplers(prompts.data(), prompts.size(), first, step, count, fits.data());
            for (int n = 0; n < count; ++n) {
                const auto [re, im] = fits[n].weighted_squares;
                heights[n] = fits[n].weighted_energy + (with_squares ? hypotf(re, im) : 0.0);
            }
        });
    };
    // Squaring takes the signs off, and lets the carrier's phase count across the whole window.
    return best(best(0, 1, 41, false), 0.3, 5 * prompts.size() + 11, true);
}

} // namespace

void sum_nearby(NearbyKernel* correlate, const Complex* samples, const float* replica,
                const SumShape& shape, const Cell& cell, Complex* sums) {
    const float* end = replica + shape.period_samples;
    std::vector<float> wrapped(end - shape.lags / 2, end);
    wrapped.insert(wrapped.end(), replica, end);
    wrapped.insert(wrapped.end(), replica, replica + shape.lags / 2 + 65);
    for (int period = 0; period < shape.periods; ++period) {
        const i64 start = llround(period_start(shape, cell, period));
        for (int part = 0; part < shape.parts; ++part, sums += shape.lags) {
            const i64 first = part_edge(shape, start, part);
            const i64 count = part_edge(shape, start, part + 1) - first;
            correlate(samples + first, count, wrapped.data() + (count ? first - start : 0),
                      shape.lags, carrier_phase(shape, cell, first), carrier_phase(shape, cell, 1),
                      sums);
        }
    }
}

Peak refine(DopplerKernel* fit_dopplers, const Complex* sums, const SumShape& shape,
            const Cell& cell) {
    const int touched = std::ceil((shape.count - cell.lag) / received_period(shape, cell)) + 1;
    std::vector<Period> periods(std::min(touched, shape.periods));
    std::vector<Prompts> prompts(periods.size());
    double covered = 0, covered_squares = 0;
    for (size_t p = 0; p < periods.size(); ++p) {
        Period& period = periods[p];
        period.parts = sums + p * period_parts * nearby_lags;
        for (int s = 0; s < period_parts; ++s)
            for (int j = 0; j < nearby_lags; ++j) {
                period.whole[j].re += period.parts[s * nearby_lags + j].re;
                period.whole[j].im += period.parts[s * nearby_lags + j].im;
            }
        const double exact = period_start(shape, cell, p);
        const i64 start = llround(exact);
        period.late = exact - start;
        const double samples = part_edge(shape, start, period_parts) - part_edge(shape, start, 0);
        const double share = samples / shape.period_samples;
        prompts[p].weight = 1 / std::max(share, 0.05);
        covered += share;
        covered_squares += share * share;
    }

    const double late = lag_error(periods);
    for (size_t p = 0; p < periods.size(); ++p)
        for (int s = 0; s < period_parts; ++s)
            prompts[p].parts[s] =
                interpolate(periods[p].parts + s * nearby_lags, periods[p].late + late);
    const double cycles = doppler_error(fit_dopplers, prompts);
    DopplerFit fit;
    fit_dopplers(prompts.data(), prompts.size(), cycles, 0, 1, &fit);

    // The lag was measured at the middle of the window and of each period.
    const double slip =
        (cycles * (shape.count / 2.0 - cell.lag) + cell.doppler * shape.period_samples / 2) /
        shape.carrier_cycles;
    const double angle = pi * cycles / period_parts;
    const double gain = shape.period_samples * (cycles ? std::sin(angle) / angle : 1);
    return {cell.lag + late + slip, cell.doppler + cycles,
            fit.energy / (gain * gain * covered_squares), covered / covered_squares};
}

} // namespace gnsslab::cpu
