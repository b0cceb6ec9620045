#include "cpu/render.h"
#include "arrays.h"
#include "cpu/dispatch.h"

using namespace gnsslab;

namespace {

i64 render(const py::array& channels, i64 segment_samples, i64 plan_start, const py::array& pulses,
           const py::array& tables, const py::array& codes, const py::array& overlays,
           float noise_rms, u64 seed, i64 first, py::array& out, int lanes, int threads) {
    const i64 count = out.shape(0);
    if (count == 0)
        return 0;
    if (first < plan_start || first + count > plan_start + channels.shape(0) * segment_samples)
        throw py::value_error("the samples asked for lie outside the plan");
    const i64 sample_bytes = out.nbytes() / count;
    if (!(out.flags() & py::array::c_style) ||
        (sample_bytes != 8 && sample_bytes != 4 && sample_bytes != 2))
        throw py::value_error("the output must be contiguous cf32, ci16 or ci8");

    const cpu::Job job{items<Channel>(channels),
                       static_cast<i32>(channels.shape(1)),
                       segment_samples,
                       plan_start,
                       items<Pulse>(pulses),
                       static_cast<i32>(pulses.size()),
                       items<i16>(tables),
                       items<u8>(codes),
                       items<u8>(overlays),
                       noise_rms,
                       seed,
                       static_cast<Format>(sample_bytes)};
    void* target = out.mutable_data();
    py::gil_scoped_release unlocked;
    return cpu::render(job, first, count, target, lanes, threads);
}

} // namespace

PYBIND11_MODULE(_render, module) {
    module.attr("TILE_SAMPLES") = tile_samples;
    module.attr("STEP_SAMPLES") = cpu::step_samples;
    module.def("supports", &cpu::supports);
    module.def("render", &render, py::arg("channels"), py::arg("segment_samples"),
               py::arg("plan_start"), py::arg("pulses"), py::arg("tables"), py::arg("codes"),
               py::arg("overlays"), py::arg("noise_rms"), py::arg("seed"), py::arg("first"),
               py::arg("out").noconvert(), py::arg("lanes"), py::arg("threads"));
}
