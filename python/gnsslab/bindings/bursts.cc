#include "cpu/bursts.h"
#include "arrays.h"
#include "cpu/dispatch.h"

#include <cmath>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

using namespace gnsslab;

namespace {

// A task is a band and a code. Returns the bytes of the hits of all, in order.
py::bytes search_heads(const py::array& bands, const py::array& thresholds,
                       const py::array& replicas, const py::array& first_turns,
                       const py::array& roots, const py::array& lag_rows, int rows, int row_bins,
                       int lanes, int threads, const py::function& between_batches) {
    const cpu::HeadSearch search{items<float>(first_turns),
                                 items<Complex>(roots),
                                 items<i32>(lag_rows),
                                 static_cast<i32>(roots.size() * lanes),
                                 static_cast<i32>(bands.shape(3)),
                                 rows,
                                 row_bins,
                                 static_cast<i32>(thresholds.shape(1))};
    const float *band = items<float>(bands), *replica = items<float>(replicas);
    const float* levels = items<float>(thresholds);
    const i64 codes = replicas.shape(0), tasks = bands.shape(0) * codes;
    cpu::HeadKernel* kernel = GNSSLAB_KERNEL(search_head, lanes);

    std::vector<std::string> found(tasks);
    const auto run = [&](i64 task) {
        const std::unique_ptr<cpu::Hit[]> hits(new cpu::Hit[rows * cpu::most_row_hits]);
        const i64 count = kernel(search, band + task / codes * 2 * lanes * search.segment,
                                 replica + task % codes * 2 * search.bins,
                                 levels + task / codes * search.floors, hits.get());
        for (i64 n = 0; n < count; ++n)
            hits[n].task = task;
        found[task].assign(reinterpret_cast<const char*>(hits.get()), count * sizeof(cpu::Hit));
        return 0;
    };
    // A thread works for about a quarter of a second between two chances to cancel.
    const i64 batch = threads * std::max<i64>((i64{1} << 27) / rows / search.bins, 1);
    for (i64 done = 0; done < tasks; done += batch) {
        between_batches();
        py::gil_scoped_release unlocked;
        cpu::parallel_sum(done, std::min(done + batch, tasks), threads, 1, run);
    }
    std::string all;
    for (const std::string& part : found)
        all += part;
    return all;
}

void despread(const py::array& samples, const py::array& code, const py::array& symbols,
              double chip_samples, int symbol_chips, py::array& sums, py::array& energies,
              int lanes, int threads) {
    const i64 count = symbols.size(), taps = sums.shape(1);
    const cpu::Despreading job{
        items<Complex>(samples),   samples.size(), items<float>(code), chip_samples, symbol_chips,
        static_cast<i32>(taps / 2)};
    const cpu::Symbol* in = items<cpu::Symbol>(symbols);
    Complex* out = mutable_items<Complex>(sums);
    float* energy = mutable_items<float>(energies);
    cpu::DespreadKernel* kernel = GNSSLAB_KERNEL(despread, lanes);
    // A thread is worth starting for this many samples.
    const i64 grain = static_cast<i64>((1 << 15) / (symbol_chips * chip_samples)) + 1;
    py::gil_scoped_release unlocked;
    cpu::parallel_sum(0, count, threads, grain, [&](i64 n) {
        energy[n] = kernel(job, in[n], out + n * taps);
        return 0;
    });
}

// gains is [step][branch]. A branch is the coder's register: the newest bit on top of the old
// state.
void viterbi(const py::array& gains, bool terminated, py::array& bits) {
    const float* gain = items<float>(gains);
    u8* out = mutable_items<u8>(bits);
    const i64 steps = gains.shape(0), states = gains.shape(1) / 2;
    py::gil_scoped_release unlocked;
    std::vector<double> scores(states, -HUGE_VAL), next(states);
    std::vector<u8> choices(steps * states);
    scores[0] = 0;
    for (i64 step = 0; step < steps; ++step, gain += 2 * states) {
        for (i64 state = 0; state < states; ++state) {
            const double even = scores[2 * state & (states - 1)] + gain[2 * state];
            const double odd = scores[(2 * state + 1) & (states - 1)] + gain[2 * state + 1];
            choices[step * states + state] = odd > even;
            next[state] = std::max(even, odd);
        }
        scores.swap(next);
    }
    i64 state = terminated ? 0 : std::max_element(scores.begin(), scores.end()) - scores.begin();
    for (i64 step = steps - 1; step >= 0; --step) {
        const i64 branch = 2 * state + choices[step * states + state];
        out[step] = branch >= states;
        state = branch & (states - 1);
    }
}

// Calls `take` with each of the last `length` bits, highest first.
template <typename Take> void for_each_bit(std::string_view bytes, i64 length, Take take) {
    i64 skipped = 8 * static_cast<i64>(bytes.size()) - length;
    for (const u8 byte : bytes)
        for (int shift = 7; shift >= 0; --shift)
            if (skipped-- <= 0)
                take(byte >> shift & 1u);
}

// The polynomial and the register lie in the top bits, so that any width is the same.
u64 crc(const py::bytes& message, i64 length, u64 polynomial, u64 state) {
    for_each_bit(message, length,
                 [&](u64 bit) { state = state << 1 ^ (polynomial & -(state >> 63 ^ bit)); });
    return state;
}

// Each branch has eight bytes, of which the first `rate` are its symbols.
py::array convolve(const py::bytes& message, i64 length, const py::array& branch_symbols,
                   int rate) {
    const u64* branches = items<u64>(branch_symbols);
    const u64 newest = branch_symbols.size() / 2;
    py::array_t<u8> symbols(length * rate + sizeof(u64));
    u8* out = symbols.mutable_data();
    u64 branch = 0;
    for_each_bit(message, length, [&](u64 bit) {
        branch = branch >> 1 | (newest & -bit);
        std::memcpy(out, branches + branch, sizeof(u64));
        out += rate;
    });
    return symbols[py::slice(0, length * rate, 1)].cast<py::array>();
}

} // namespace

PYBIND11_MODULE(_bursts, module) {
    module.attr("FLOOR_LAGS") = cpu::floor_lags;
    module.def("search_heads", &search_heads);
    module.def("despread", &despread);
    module.def("crc", &crc);
    module.def("convolve", &convolve);
    module.def("viterbi", &viterbi);
}
