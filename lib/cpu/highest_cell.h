// One satellite's rows of a search, reduced to what a decision needs.
#ifndef GNSSLAB_CPU_HIGHEST_CELL_H
#define GNSSLAB_CPU_HIGHEST_CELL_H

#include <gnuradio/gnsslab/search.h>

#include <algorithm>
#include <vector>

namespace gnsslab::cpu {

// Mirrored, and described, in compute/search/highest_cell.py.
struct HighestCell {
    int column, lag;
    double power, mean, dispersion, usual_mean, usual_dispersion;
};

inline double median(std::vector<double>& values) {
    const auto middle = values.begin() + values.size() / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

inline HighestCell highest_cell(const RowStats* rows, int count, int lags) {
    std::vector<double> means(count), dispersions(count);
    int best = 0;
    for (int n = 0; n < count; ++n) {
        means[n] = std::max(1e-30, rows[n].sum / lags);
        dispersions[n] = std::max(-1.0, rows[n].sum_of_squares / lags / (means[n] * means[n]) - 1);
        if (rows[n].peak * means[best] > rows[best].peak * means[n])
            best = n;
    }
    const double mean = means[best], dispersion = dispersions[best];
    return {best,       rows[best].lag, rows[best].peak,    mean,
            dispersion, median(means),  median(dispersions)};
}

} // namespace gnsslab::cpu

#endif
