#include "cpu/predistort.h"
#include "arrays.h"
#include "cpu/dispatch.h"

#include <complex>
#include <cstdint>

using namespace gnsslab;

namespace {

constexpr i64 task_samples = 1 << 14;
// Starting a thread costs about as much as two tasks.
constexpr i64 tasks_per_thread = 8;

i64 predistort(const py::array& record, const py::array& groups, const py::array& samples,
               i64 first, py::array& out, int lanes, int threads) {
    const i64 count = out.size(), in_count = samples.size();
    Model model = *items<Model>(record);
    model.groups = items<TapGroup>(groups);
    if (model.group_count != groups.size() || model.past > max_reach || model.future > max_reach)
        throw py::value_error("the model does not fit the kernel");
    if (reinterpret_cast<std::uintptr_t>(model.groups) % alignof(TapGroup))
        throw py::value_error("the taps are not aligned");
    if (first < 0 || first + count > in_count)
        throw py::value_error("the samples asked for lie outside the input");

    const auto* in = reinterpret_cast<const float*>(items<std::complex<float>>(samples));
    auto* target = reinterpret_cast<float*>(mutable_items<std::complex<float>>(out));
    cpu::PredistortKernel* kernel = GNSSLAB_KERNEL(predistort, lanes);
    py::gil_scoped_release unlocked;
    const i64 tasks = (count + task_samples - 1) / task_samples;
    return cpu::parallel_sum(0, tasks, threads, tasks_per_thread, [&](i64 task) {
        const i64 done = task * task_samples;
        const int part = static_cast<int>(std::min(task_samples, count - done));
        return kernel(model, in, in_count, first + done, part, target + 2 * done);
    });
}

// Pauses are 20 dB below the peak, and what is not a number has no level.
double rms_while_on(const py::array& samples) {
    const std::complex<float>* in = items<std::complex<float>>(samples);
    const i64 count = samples.size();
    const auto power = [in](i64 n) {
        const double re = in[n].real(), im = in[n].imag(), square = re * re + im * im;
        return square < 1e18 ? square : 0;
    };
    double peak = 0, sum = 0;
    i64 active = 0;
    for (i64 n = 0; n < count; ++n)
        peak = std::max(peak, power(n));
    for (i64 n = 0; n < count; ++n) {
        const bool is_on = power(n) > 0.01 * peak;
        sum += is_on * power(n);
        active += is_on;
    }
    return active ? std::sqrt(sum / active) : 0;
}

} // namespace

PYBIND11_MODULE(_predistort, module) {
    module.attr("GROUP_TAPS") = group_taps;
    module.def("rms_while_on", &rms_while_on, py::arg("samples").noconvert());
    module.def("predistort", &predistort, py::arg("model"), py::arg("groups"),
               py::arg("samples").noconvert(), py::arg("first"), py::arg("out").noconvert(),
               py::arg("lanes"), py::arg("threads"));
}
