#include "cpu/search.h"
#include "arrays.h"
#include "cpu/dispatch.h"
#include "cpu/highest_cell.h"
#include "cpu/refine.h"

#include <cstring>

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

py::list highest_cells(const py::array& stats, int lags) {
    const RowStats* rows = items<RowStats>(stats);
    py::list cells;
    for (i64 n = 0; n < stats.shape(0); ++n) {
        const auto cell = cpu::highest_cell(rows + n * stats.shape(1), stats.shape(1), lags);
        cells.append(py::make_tuple(cell.column, cell.lag, cell.power, cell.mean, cell.dispersion,
                                    cell.usual_mean, cell.usual_dispersion));
    }
    return cells;
}

// Starting a thread takes about as long as summing this many samples at every nearby lag.
constexpr i64 thread_samples = 1 << 16;

void sum_nearby(const py::array& samples, const py::array& replicas, const py::array& sum_shape,
                const py::array& cell_list, py::array& sums, int lanes, int threads) {
    const SumShape shape = *items<SumShape>(sum_shape);
    const Complex* in = items<Complex>(samples);
    const float* codes = items<float>(replicas);
    const Cell* cells = items<Cell>(cell_list);
    Complex* out = mutable_items<Complex>(sums);
    const i64 count = cell_list.size(), cell_sums = i64{shape.periods} * shape.parts * shape.lags;
    cpu::NearbyKernel* kernel = GNSSLAB_KERNEL(correlate_nearby, lanes);
    py::gil_scoped_release unlocked;
    cpu::parallel_sum(0, count, threads, thread_samples / (shape.count + 1) + 1, [&](i64 n) {
        const float* code = codes + cells[n].satellite * shape.components * shape.period_samples;
        cpu::sum_nearby(kernel, in, code, shape, cells[n], out + n * cell_sums);
        return 0;
    });
}

py::list refine(const py::array& sums, const py::array& sum_shape, const py::array& cells,
                int lanes) {
    const SumShape shape = *items<SumShape>(sum_shape);
    py::list peaks;
    for (i64 n = 0; n < cells.size(); ++n) {
        const Complex* own = items<Complex>(sums) + n * shape.periods * shape.parts * shape.lags;
        const cpu::Peak peak =
            cpu::refine(GNSSLAB_KERNEL(fit_dopplers, lanes), own, shape, items<Cell>(cells)[n]);
        peaks.append(py::make_tuple(peak.lag, peak.doppler, peak.power, peak.noise_share));
    }
    return peaks;
}

void power_spectrum(const py::array& samples, const py::object& window,
                    const py::array& first_turns, const py::array& roots, const py::array& lag_rows,
                    py::array& spectrum, int lanes) {
    constexpr i64 item = sizeof(Complex);
    if (samples.ndim() != 2 || samples.itemsize() != item || !samples.shape(0))
        throw py::value_error("the blocks must be rows of complex64");
    const cpu::Blocks blocks{static_cast<const Complex*>(samples.data()),
                             samples.shape(0),
                             samples.strides(0) / item,
                             samples.shape(1),
                             samples.strides(1) / item,
                             window.is_none() ? nullptr : items<float>(window),
                             items<float>(first_turns),
                             items<Complex>(roots),
                             items<i32>(lag_rows),
                             static_cast<int>(spectrum.size())};
    GNSSLAB_KERNEL(power_spectrum, lanes)(blocks, mutable_items<float>(spectrum));
}

py::tuple extent(const py::array& array, int lanes, int threads) {
    constexpr i64 piece = 1 << 14, thread_pieces = 64;
    const float* values = items<float>(array);
    const i64 count = array.size();
    cpu::ExtentKernel* kernel = GNSSLAB_KERNEL(extent, lanes);
    std::vector<cpu::Extent> pieces((count + piece - 1) / piece);
    {
        py::gil_scoped_release unlocked;
        cpu::parallel_sum(0, pieces.size(), threads, thread_pieces, [&](i64 n) {
            pieces[n] = kernel(values + n * piece, std::min(piece, count - n * piece));
            return 0;
        });
    }
    cpu::Extent all = {};
    for (const auto& [largest, sums] : pieces)
        all = {std::max(all.largest, largest), {all.sums[0] + sums[0], all.sums[1] + sums[1]}};
    float largest;
    std::memcpy(&largest, &all.largest, sizeof largest);
    return py::make_tuple(largest, all.sums[0], all.sums[1]);
}

} // namespace

PYBIND11_MODULE(_search, module) {
    module.def("search_rows", &search_rows);
    module.def("highest_cells", &highest_cells);
    module.def("sum_nearby", &sum_nearby);
    module.def("refine", &refine);
    module.def("power_spectrum", &power_spectrum);
    module.def("extent", &extent);
    module.attr("NEARBY_LAGS") = nearby_lags;
    module.attr("PERIOD_PARTS") = cpu::period_parts;
}
