#include "cpu/search.h"
#include "arrays.h"
#include "cpu/dispatch.h"
#include "cpu/refine.h"

using namespace gnsslab;

namespace {

void search_rows(const py::array& spectra, const py::array& replicas, const py::array& first_turns,
                 const py::array& roots, const py::array& lag_rows, const py::array& dopplers,
                 bool lone_period, py::array& stats, int lanes, int threads,
                 const py::function& between_batches) {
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
    const auto search_group = [&](i64 task) {
        const int first = task / doppler_count * group, doppler = task % doppler_count;
        kernel(search, bins[doppler], first, std::min(group, satellites - first),
               out + first * doppler_count + doppler, doppler_count);
        return 0;
    };

    // Each thread transforms this many points, in about a quarter of a second, between two chances
    // to cancel the search.
    constexpr i64 batch_points = 1 << 27;
    const i64 task_points = i64{group} * search.blocks * search.components * search.bins;
    const i64 batch = threads * std::max<i64>(batch_points / task_points, 1);
    for (i64 done = 0; done < tasks; done += batch) {
        between_batches();
        py::gil_scoped_release unlocked;
        cpu::parallel_sum(done, std::min(done + batch, tasks), threads, 1, search_group);
    }
}

py::tuple refine(const py::array& samples, const py::array& replica, double carrier_cycles,
                 double lag, double doppler, int lanes) {
    const Complex* in = items<Complex>(samples);
    const float* code = items<float>(replica);
    const i64 count = samples.size(), period_samples = replica.size();
    const cpu::Peak peak = cpu::refine(GNSSLAB_KERNEL(correlate_nearby, lanes), in, count, code,
                                       period_samples, carrier_cycles, lag, doppler);
    return py::make_tuple(peak.lag, peak.doppler, peak.power, peak.noise_share);
}

} // namespace

PYBIND11_MODULE(_search, module) {
    module.def("search_rows", &search_rows);
    module.def("refine", &refine);
}
