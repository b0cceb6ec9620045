#include "cpu/search.h"
#include "arrays.h"
#include "cpu/dispatch.h"

#include <cmath>

using namespace gnsslab;

namespace {

void search_rows(const py::array& spectra, const py::array& replicas, const py::array& first_turns,
                 const py::array& roots, const py::array& lag_rows, const py::array& dopplers,
                 bool lone_period, py::array& stats, int lanes, int threads) {
    const cpu::Search search{items<Complex>(spectra),
                             items<float>(replicas),
                             items<float>(first_turns),
                             items<Complex>(roots),
                             items<i32>(lag_rows),
                             static_cast<i32>(spectra.shape(2)),
                             static_cast<i32>(spectra.shape(1)),
                             static_cast<i32>(replicas.shape(1)),
                             lone_period};
    const DopplerBin* bins = items<DopplerBin>(dopplers);
    RowStats* out = mutable_items<RowStats>(stats);
    const int satellites = stats.shape(0), doppler_count = stats.shape(1);
    cpu::RowKernel* kernel = GNSSLAB_KERNEL(search_rows, lanes);

    // A group shares the shifting of each spectrum. More would push its sums out of the cache.
    constexpr int group = 8;
    const i64 tasks = (satellites + group - 1) / group * doppler_count;
    py::gil_scoped_release unlocked;
    cpu::parallel_sum(0, tasks, threads, 1, [&](i64 task) {
        const int first = task / doppler_count * group, doppler = task % doppler_count;
        kernel(search, bins[doppler], first, std::min(group, satellites - first),
               out + first * doppler_count + doppler, doppler_count);
        return 0;
    });
}

// Fills sums[period, part, lag] for the code periods that begin at `starts`.
void correlate_nearby(const py::array& samples, const py::array& replica, i64 period_samples,
                      const py::array& starts, double cycles_per_sample, py::array& sums,
                      int lanes) {
    if (replica.size() < period_samples + cpu::nearby_lags + 64 || sums.shape(0) != starts.size() ||
        sums.shape(2) != cpu::nearby_lags)
        throw py::value_error("the arrays' shapes do not agree");
    cpu::NearbyKernel* kernel = GNSSLAB_KERNEL(correlate_nearby, lanes);
    const auto turns = [&](i64 n) {
        return static_cast<u32>(std::llround(std::fmod(cycles_per_sample * n, 1.0) * 0x1p32));
    };
    const Complex* in = items<Complex>(samples);
    const float* code = items<float>(replica);
    const i64* start = items<i64>(starts);
    Complex* out = mutable_items<Complex>(sums);
    const i64 count = samples.size(), periods = starts.size(), parts = sums.shape(1);
    for (i64 period = 0; period < periods; ++period)
        for (i64 part = 0; part < parts; ++part, out += cpu::nearby_lags) {
            const auto edge = [&](i64 p) {
                return std::clamp<i64>(start[period] + p * period_samples / parts, 0, count);
            };
            const i64 begin = edge(part), length = edge(part + 1) - begin;
            kernel(in + begin, length, code + (length ? begin - start[period] : 0), turns(begin),
                   turns(1), out);
        }
}

} // namespace

PYBIND11_MODULE(_search, module) {
    module.attr("NEARBY_LAGS") = cpu::nearby_lags;
    module.def("search_rows", &search_rows);
    module.def("correlate_nearby", &correlate_nearby);
}
