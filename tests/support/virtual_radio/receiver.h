// The receive side: the antenna's file, the loop-back and noise, with overflows.
#pragma once
#include "state.h"
#include <cstdint>
#include <random>

namespace virtual_radio {

class Receiver {
  public:
    explicit Receiver(State& state) : state_(state) {
        std::ifstream file("radio.in", std::ios::binary | std::ios::ate);
        antenna_.resize(file ? size_t(file.tellg()) / sizeof(Sample) : 0);
        file.seekg(0).read(reinterpret_cast<char*>(antenna_.data()),
                           antenna_.size() * sizeof(Sample));
    }

    void start(int flags, long long ns) {
        Lock lock(state_.mutex);
        rx_.next =
            flags & SOAPY_SDR_HAS_TIME ? std::llround(ns * 1e-9 * rx_.rate) : state_.now(rx_);
        if (state_.is_lockstep)
            rx_.next = rx_.samples ? tx_.next : 0;
        rx_origin_ = rx_.next;
        rx_.is_active = true;
        state_.note_tuning("receiving", rx_);
    }

    int read(void* const* buffers, size_t wanted, int& flags, long long& ns, long timeout_us) {
        Lock lock(state_.mutex);
        if (rx_.samples >= state_.fail_at_s * rx_.rate)
            return state_.fail(lock, timeout_us);
        Tick count = std::min(Tick(wanted), PACKET);
        if (!overflows_.empty())
            count = std::min(count, Tick(overflows_.front()) - rx_.samples);
        if (count <= 0 && wanted) {
            overflows_.pop_front();
            return overflow(option("overflow_samples", 10007));
        }
        const auto ready = [&] {
            return (state_.is_lockstep ? tx_.next + state_.delay : state_.now(rx_)) - rx_.next;
        };
        const bool waits_for_tx = state_.is_lockstep && state_.is_looped;
        if (!rx_.is_active || waits_for_tx || !state_.is_lockstep) {
            const Tick least = state_.is_lockstep ? 1 : count;
            if (!state_.await(lock, timeout_us, [&] { return rx_.is_active && ready() >= least; }))
                return SOAPY_SDR_TIMEOUT;
            if (!state_.is_lockstep && ready() > state_.fifo_s * rx_.rate)
                return overflow(ready());
            count = std::min(count, ready());
        }
        for (size_t index = 0; index < rx_.channels.size(); ++index)
            deliver(receive(rx_.channels[index], count), buffers[index]);
        flags = SOAPY_SDR_HAS_TIME;
        ns = std::llround(rx_.next / rx_.rate * 1e9);
        rx_.next += count;
        rx_.samples += count;
        state_.changed.notify_all();
        return count;
    }

  private:
    int overflow(Tick lost) {
        state_.note("overflow", {{"received", rx_.samples}, {"lost", lost}});
        rx_.next += lost;
        return SOAPY_SDR_OVERFLOW;
    }

    std::vector<Sample> receive(size_t channel, Tick count) {
        std::vector<Sample> out(count);
        for (Tick n = 0; n < count && !antenna_.empty(); ++n)
            out[n] = antenna_[(rx_.next - rx_origin_ + n) % antenna_.size()];
        for (Tick n = 0; n < count && noise_ > 0; ++n)
            out[n] += noise_ * Sample(normal_(random_), normal_(random_));
        const Tick first = rx_.next - state_.delay;
        for (const Packet& packet : state_.fifo) {
            const auto found = packet.looped.find(channel);
            if (found == packet.looped.end())
                continue;
            for (Tick n = std::max(first, packet.start); n < std::min(first + count, packet.end);
                 ++n)
                out[n - first] += found->second[n - packet.start];
        }
        return out;
    }

    void deliver(const std::vector<Sample>& samples, void* buffer) const {
        const auto parts = reinterpret_cast<const float*>(samples.data());
        for (size_t n = 0; n < 2 * samples.size(); ++n) {
            if (rx_.is_float)
                static_cast<float*>(buffer)[n] = parts[n];
            else
                static_cast<int16_t*>(buffer)[n] =
                    std::lround(32767 * std::clamp(parts[n], -1.f, 1.f));
        }
    }

    State& state_;
    Side& rx_ = state_.rx;
    const Side& tx_ = state_.tx;
    const float noise_ = option("noise_rms", 0) / std::sqrt(2);
    std::deque<double> overflows_ = options("overflow_at");
    std::vector<Sample> antenna_;
    Tick rx_origin_ = 0;
    std::minstd_rand random_;
    std::normal_distribution<float> normal_;
};

} // namespace virtual_radio
