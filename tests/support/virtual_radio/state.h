// What the two sides share: the clock, the tuning, the samples on their way, and the log.
#pragma once
#include "options.h"
#include <SoapySDR/Device.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <condition_variable>
#include <fstream>
#include <map>
#include <mutex>

namespace virtual_radio {

using Sample = std::complex<float>;
using Lock = std::unique_lock<std::mutex>;
using Tick = long long; // a count of samples on the radio's clock

constexpr Tick PACKET = 16384;

inline double host_seconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

struct Port {
    double frequency = 1e9, gain = 30, bandwidth = 1e6;
    std::string antenna = "TX/RX";
};

struct Side {
    double rate = 1e6;
    std::vector<Port> ports{size_t(option("channels", 2))};
    std::vector<size_t> channels;
    bool is_float = true, is_active = false;
    Tick next = 0, samples = 0;
};

struct Packet {
    Tick start, end;
    std::map<size_t, std::vector<Sample>> looped; // by channel
};

struct State {
    State() {
        log_.precision(15);
    }

    double time_at(double host) const {
        return (host - zero) * speed;
    }
    Tick now(const Side& side) const {
        return time_at(host_seconds()) * side.rate;
    }

    template <class Test> bool await(Lock& lock, long timeout_us, Test test, double poll_s = 1e-3) {
        const double deadline = host_seconds() + 1e-6 * timeout_us;
        while (!test()) {
            if (host_seconds() > deadline)
                return false;
            changed.wait_for(lock, std::chrono::duration<double>(poll_s));
        }
        return true;
    }

    void note(const char* event, const std::map<std::string, double>& numbers,
              const std::string& more = "") {
        log_ << "{\"event\": \"" << event << "\", \"sent\": " << tx.samples;
        for (const auto& [key, value] : numbers)
            log_ << ", \"" << key << "\": " << value;
        log_ << ", \"host_s\": " << host_seconds() << more << "}" << std::endl;
    }

    void note_tuning(const char* event, const Side& side, bool is_timed = false) {
        const Port& first = side.ports.at(side.channels[0]);
        note(event,
             {{"time_s", side.next / side.rate},
              {"timed", is_timed},
              {"rate", side.rate},
              {"frequency", first.frequency},
              {"bandwidth", first.bandwidth},
              {"gain", first.gain}},
             ", \"antenna\": \"" + first.antenna + "\", \"clock\": \"" + clock_source + "\"");
    }

    int fail(Lock& lock, long timeout_us) {
        if (!has_failed_)
            note("failed", {});
        has_failed_ = true;
        if (option("failure") != "stall")
            return SOAPY_SDR_STREAM_ERROR;
        await(lock, timeout_us, [] { return false; });
        return SOAPY_SDR_TIMEOUT;
    }

    const double fifo_s = option("fifo_s", 0.05), speed = 1 + 1e-6 * option("clock_ppm", 0);
    const double fail_at_s = option("fail_at_s", INFINITY);
    const bool is_lockstep = option("lockstep", 0), is_looped = option("loopback", 0);
    const Tick delay = option("delay_samples", 0);
    double zero = host_seconds();

    Side sides[2], &tx = sides[SOAPY_SDR_TX], &rx = sides[SOAPY_SDR_RX];
    std::string clock_source = "internal";
    std::deque<Packet> fifo;
    std::mutex mutex;
    std::condition_variable changed;

  private:
    bool has_failed_ = false;
    std::ofstream log_{"radio.log"};
};

} // namespace virtual_radio
