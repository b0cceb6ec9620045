// Choosing an instruction set, and sharing work among threads.
#ifndef GNSSLAB_CPU_DISPATCH_H
#define GNSSLAB_CPU_DISPATCH_H

#include <gnuradio/gnsslab/portable.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <stdexcept>
#include <vector>

// The version of `name` whose vectors hold `lanes` floats.
#ifdef __x86_64__
#define GNSSLAB_KERNEL(name, lanes)                                                                \
    (::gnsslab::cpu::checked_lanes(lanes) == 16 ? ::gnsslab::cpu::avx512::name                     \
     : (lanes) == 8                             ? ::gnsslab::cpu::avx2::name                       \
                                                : ::gnsslab::cpu::portable::name)
#else
#define GNSSLAB_KERNEL(name, lanes)                                                                \
    (::gnsslab::cpu::checked_lanes(lanes), ::gnsslab::cpu::portable::name)
#endif

namespace gnsslab::cpu {

inline bool supports(int lanes) {
#ifdef __x86_64__
    if (lanes == 16)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (lanes == 8)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return lanes == 4;
}

inline int checked_lanes(int lanes) {
    if (!supports(lanes))
        throw std::invalid_argument("this processor cannot run the kernel asked for");
    return lanes;
}

// Returns the sum of task(i) for i in [begin, end), on up to `threads` threads. A thread is started
// only for `grain` tasks or more.
template <typename Task> i64 parallel_sum(i64 begin, i64 end, int threads, i64 grain, Task task) {
    std::atomic<i64> next{begin};
    const auto work = [&] {
        i64 sum = 0;
        for (i64 i; (i = next++) < end;)
            sum += task(i);
        return sum;
    };
    std::vector<std::future<i64>> helpers;
    for (i64 i = 1; i < std::min<i64>(threads, (end - begin) / grain); ++i)
        helpers.push_back(std::async(std::launch::async, work));
    i64 sum = work();
    for (auto& helper : helpers)
        sum += helper.get();
    return sum;
}

} // namespace gnsslab::cpu

#endif
