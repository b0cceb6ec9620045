// The transmit side: a FIFO that empties by the clock, bursts, underruns and the amplifier.
#pragma once
#include "spool.h"
#include "state.h"
#include <cstdint>

namespace virtual_radio {

inline std::map<size_t, Spool> files; // by channel; a program may end without closing its radio

class Transmitter {
  public:
    explicit Transmitter(State& state) : state_(state) {}

    void open() {
        for (size_t n : tx_.channels)
            files.try_emplace(n, "radio.out" + std::to_string(n));
    }

    void flush() {
        for (auto& [channel, file] : files)
            file.flush();
    }

    void close() {
        state_.note("closed", {{"unsent", state_.is_lockstep ? 0 : queued()}});
    }

    int write(const void* const* buffers, size_t wanted, int& flags, long long ns,
              long timeout_us) {
        Lock lock(state_.mutex);
        if (tx_.samples >= pause_at_s_ * tx_.rate) {
            pause_at_s_ = INFINITY;
            state_.await(lock, 1e6 * option("pause_s", 0.5), [] { return false; });
        }
        if (tx_.samples >= state_.fail_at_s * tx_.rate)
            return state_.fail(lock, timeout_us);
        const Tick depth = std::llround(state_.fifo_s * tx_.rate);
        const Tick count = std::min({Tick(wanted), PACKET, depth / 2});
        if (!state_.await(lock, timeout_us, [&] { return queued() + count <= depth; }))
            return SOAPY_SDR_TIMEOUT;

        check_underrun();
        if (!tx_.is_active)
            begin_burst(flags & SOAPY_SDR_HAS_TIME, ns);
        Packet packet{tx_.next, tx_.next + count, {}};
        for (size_t index = 0; index < tx_.channels.size(); ++index) {
            const size_t channel = tx_.channels[index];
            files.at(channel).write(buffers[index], count * (tx_.is_float ? 8 : 4));
            if (state_.is_looped)
                packet.looped[channel] = amplify(buffers[index], count);
        }
        state_.fifo.push_back(std::move(packet));
        tx_.next += count;
        tx_.samples += count;
        if (flags & SOAPY_SDR_END_BURST && count == Tick(wanted)) {
            tx_.is_active = false;
            state_.note("end", {});
        }
        state_.changed.notify_all();
        return count;
    }

    int read_status(long timeout_us) {
        Lock lock(state_.mutex);
        if (!state_.await(
                lock, timeout_us, [&] { return check_underrun(), !reports_.empty(); }, 0.02))
            return SOAPY_SDR_TIMEOUT;
        const int report = reports_.front();
        reports_.pop_front();
        return report;
    }

  private:
    // Forgets the packets that are done with, and counts the samples that have yet to leave.
    Tick queued() {
        const bool is_heard =
            state_.is_looped && (rx_.is_active || (state_.is_lockstep && !rx_.samples));
        const Tick heard = rx_.next - state_.delay - 1;
        const Tick gone = !state_.is_lockstep ? state_.now(tx_) : is_heard ? heard : tx_.next;
        while (!state_.fifo.empty() &&
               state_.fifo.front().end <= (is_heard ? std::min(gone, heard) : gone))
            state_.fifo.pop_front();
        Tick count = 0;
        for (const Packet& one : state_.fifo)
            count += std::max(0LL, one.end - std::max(one.start, gone));
        return count;
    }

    void check_underrun() {
        if (state_.is_lockstep || !tx_.is_active || tx_.next >= state_.now(tx_))
            return;
        tx_.is_active = false;
        reports_.push_back(SOAPY_SDR_UNDERFLOW);
        state_.note("underrun", {});
    }

    void begin_burst(bool is_timed, long long ns) {
        is_timed &=
            !state_.is_lockstep || tx_.samples; // in lockstep, time begins with the first sample
        tx_.next = std::max(tx_.next, state_.is_lockstep ? 0 : state_.now(tx_));
        const Tick due = std::llround(ns * 1e-9 * tx_.rate);
        if (is_timed && due < tx_.next) {
            reports_.push_back(SOAPY_SDR_TIME_ERROR);
            state_.note("late", {{"by_s", (tx_.next - due) / tx_.rate}});
        } else if (is_timed) {
            tx_.next = due;
        }
        tx_.is_active = true;
        state_.note_tuning("burst", tx_, is_timed);
    }

    std::vector<Sample> amplify(const void* buffer, Tick count) const {
        const auto part = [&](Tick n) {
            return tx_.is_float ? std::clamp(static_cast<const float*>(buffer)[n], -1.f, 1.f)
                                : static_cast<const int16_t*>(buffer)[n] / 32767.f;
        };
        std::vector<Sample> out(count);
        for (Tick n = 0; n < count; ++n) {
            const Sample x(part(2 * n), part(2 * n + 1));
            const float drive = std::norm(x) / (saturation_ * saturation_);
            out[n] = x * loop_gain_;
            if (drive > 0)
                out[n] *= std::polar(1 / std::sqrt(std::sqrt(1 + drive * drive)),
                                     am_pm_ * drive / (1 + drive));
        }
        return out;
    }

    State& state_;
    Side& tx_ = state_.tx;
    const Side& rx_ = state_.rx;
    const float saturation_ = option("saturation", INFINITY), am_pm_ = option("am_pm_rad", 0);
    const Sample loop_gain_ =
        std::polar<float>(option("loop_gain", 1), option("loop_phase_rad", 0));
    double pause_at_s_ = option("pause_at_s", INFINITY);
    std::deque<int> reports_;
};

} // namespace virtual_radio
