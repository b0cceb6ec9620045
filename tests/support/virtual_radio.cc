// A SoapySDR driver with no hardware behind it. GNU Radio's Soapy blocks open it directly, and its
// UHD blocks through SoapyUHD. radio.py describes its options and its files.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <future>
#include <mutex>
#include <random>
#include <sstream>

namespace {

using namespace SoapySDR;
using Sample = std::complex<float>;
using Names = std::vector<std::string>;
using Lock = std::unique_lock<std::mutex>;
using Tick = long long; // a count of samples on the radio's clock

constexpr Tick PACKET = 16384;

std::string option(const char* name) {
    const char* text = std::getenv("VIRTUAL_RADIO");
    return KwargsFromString(text ? text : "")[name];
}

double option(const char* name, double usual) {
    return option(name).empty() ? usual : std::stod(option(name));
}

std::deque<double> options(const char* name) {
    std::istringstream text(option(name));
    std::deque<double> values;
    for (double value; text >> value;)
        values.push_back(value);
    return values;
}

double host_seconds() {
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

// Writes a file on a thread of its own, so that a slow disk makes no underrun.
class Spool {
  public:
    explicit Spool(const std::string& name) : file_(name, std::ios::binary) {
        waiting_.reserve(1 << 26);
        sending_.reserve(1 << 26);
    }

    void write(const void* bytes, size_t size) {
        waiting_.append(static_cast<const char*>(bytes), size);
        if (waiting_.size() >= 1 << 20 && (!job_.valid() || is_done()))
            send();
    }

    void flush() {
        if (job_.valid())
            job_.wait();
        file_ << waiting_ << std::flush;
        waiting_.clear();
    }

    ~Spool() {
        flush();
    }

  private:
    bool is_done() const {
        return job_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }

    void send() {
        sending_.clear();
        sending_.swap(waiting_);
        job_ = std::async(std::launch::async, [this] { file_ << sending_ << std::flush; });
    }

    std::ofstream file_;
    std::string waiting_, sending_;
    std::future<void> job_;
};

std::map<size_t, Spool> files; // by channel; a program may end without closing its radio

class Radio : public Device {
  public:
    Radio() {
        std::ifstream file("radio.in", std::ios::binary | std::ios::ate);
        antenna_.resize(file ? size_t(file.tellg()) / sizeof(Sample) : 0);
        file.seekg(0).read(reinterpret_cast<char*>(antenna_.data()),
                           antenna_.size() * sizeof(Sample));
        log_.precision(15);
    }

    std::string getDriverKey() const override {
        return "virtual";
    }
    std::string getHardwareKey() const override {
        return "virtual";
    }
    size_t getNumChannels(int way) const override {
        return sides_[way].ports.size();
    }
    bool getFullDuplex(int, size_t) const override {
        return true;
    }

    Names listAntennas(int, size_t) const override {
        return {"TX/RX", "RX2"};
    }
    std::string getAntenna(int way, size_t n) const override {
        return port(way, n).antenna;
    }
    void setAntenna(int way, size_t n, const std::string& name) override {
        sides_[way].ports.at(n).antenna = name;
    }

    Names listGains(int, size_t) const override {
        return {"PGA"};
    }
    Range getGainRange(int, size_t) const override {
        return {-10, 60};
    }
    Range getGainRange(int, size_t, const std::string&) const override {
        return {-10, 60};
    }
    double getGain(int way, size_t n) const override {
        return port(way, n).gain;
    }
    double getGain(int way, size_t n, const std::string&) const override {
        return getGain(way, n);
    }
    void setGain(int way, size_t n, double gain) override {
        sides_[way].ports.at(n).gain = gain;
    }
    void setGain(int way, size_t n, const std::string&, double gain) override {
        setGain(way, n, gain);
    }

    Names listFrequencies(int, size_t) const override {
        return {"RF"};
    }
    RangeList getFrequencyRange(int, size_t, const std::string&) const override {
        return {{7e7, 6e9}};
    }
    double getFrequency(int way, size_t n, const std::string&) const override {
        return port(way, n).frequency;
    }
    void setFrequency(int way, size_t n, const std::string&, double hz, const Kwargs&) override {
        const double step = option("tuning_step_hz", 1);
        sides_[way].ports.at(n).frequency = step * std::round(std::clamp(hz, 7e7, 6e9) / step);
    }

    RangeList getBandwidthRange(int, size_t) const override {
        return {{2e5, 2e8}};
    }
    double getBandwidth(int way, size_t n) const override {
        return port(way, n).bandwidth;
    }
    void setBandwidth(int way, size_t n, double hz) override {
        sides_[way].ports.at(n).bandwidth = hz;
    }

    double getMasterClockRate() const override {
        return option("master_clock_hz", 200e6);
    }
    RangeList getSampleRateRange(int, size_t) const override {
        return {{1e5, 2e8}};
    }
    double getSampleRate(int way, size_t) const override {
        return sides_[way].rate;
    }
    void setSampleRate(int way, size_t, double rate) override {
        const double clock = getMasterClockRate();
        sides_[way].rate = clock / std::max(1.0, std::round(clock / rate));
    }

    Names listClockSources() const override {
        return {"internal", "external"};
    }
    std::string getClockSource() const override {
        return clock_source_;
    }
    void setClockSource(const std::string& name) override {
        clock_source_ = name;
    }
    Names listSensors() const override {
        return {"ref_locked"};
    }
    ArgInfo getSensorInfo(const std::string& key) const override {
        ArgInfo info;
        info.key = info.name = key;
        info.type = ArgInfo::BOOL;
        return info;
    }
    std::string readSensor(const std::string&) const override {
        return clock_source_ == "internal" || option("reference", 1) ? "true" : "false";
    }

    bool hasHardwareTime(const std::string&) const override {
        return true;
    }
    long long getHardwareTime(const std::string& what) const override {
        const double host = host_seconds();
        return std::llround(1e9 * time_at(what == "PPS" ? std::floor(host) : host));
    }
    void setHardwareTime(long long ns, const std::string& what) override {
        const double host = host_seconds();
        if (what != "CMD")
            zero_ = (what == "PPS" ? std::ceil(host) : host) - ns * 1e-9 / speed_;
    }

    Names getStreamFormats(int, size_t) const override {
        return {"CF32", "CS16"};
    }
    size_t getStreamMTU(Stream*) const override {
        return PACKET;
    }

    Stream* setupStream(int way, const std::string& format, const std::vector<size_t>& channels,
                        const Kwargs&) override {
        Lock lock(mutex_);
        Side& side = sides_[way];
        side.channels = channels.empty() ? std::vector<size_t>{0} : channels;
        side.is_float = format == "CF32";
        for (size_t n : side.channels) {
            if (&side == &tx_)
                files.try_emplace(n, "radio.out" + std::to_string(n));
        }
        return reinterpret_cast<Stream*>(&side);
    }

    int activateStream(Stream* stream, int flags, long long ns, size_t) override {
        Lock lock(mutex_);
        if (reinterpret_cast<Side*>(stream) == &rx_) {
            rx_.next = flags & SOAPY_SDR_HAS_TIME ? std::llround(ns * 1e-9 * rx_.rate) : now(rx_);
            if (is_lockstep_)
                rx_.next = rx_.samples ? tx_.next : 0;
            rx_origin_ = rx_.next;
            rx_.is_active = true;
            note_tuning("receiving", rx_);
        }
        return 0;
    }

    int deactivateStream(Stream* stream, int, long long) override {
        Lock lock(mutex_);
        reinterpret_cast<Side*>(stream)->is_active = false;
        return 0;
    }

    void closeStream(Stream* stream) override {
        Lock lock(mutex_);
        for (auto& [channel, file] : files)
            file.flush();
        if (reinterpret_cast<Side*>(stream) == &tx_)
            note("closed", {{"unsent", is_lockstep_ ? 0 : queued()}});
    }

    int writeStream(Stream*, const void* const* buffers, size_t wanted, int& flags, long long ns,
                    long timeout_us) override {
        Lock lock(mutex_);
        if (tx_.samples >= pause_at_s_ * tx_.rate) {
            pause_at_s_ = INFINITY;
            await(lock, 1e6 * option("pause_s", 0.5), [] { return false; });
        }
        if (tx_.samples >= fail_at_s_ * tx_.rate)
            return fail(lock, timeout_us);
        const Tick depth = std::llround(fifo_s_ * tx_.rate);
        const Tick count = std::min({Tick(wanted), PACKET, depth / 2});
        if (!await(lock, timeout_us, [&] { return queued() + count <= depth; }))
            return SOAPY_SDR_TIMEOUT;

        check_underrun();
        if (!tx_.is_active)
            begin_burst(flags & SOAPY_SDR_HAS_TIME, ns);
        Packet packet{tx_.next, tx_.next + count, {}};
        for (size_t index = 0; index < tx_.channels.size(); ++index) {
            const size_t channel = tx_.channels[index];
            files.at(channel).write(buffers[index], count * (tx_.is_float ? 8 : 4));
            if (is_looped_)
                packet.looped[channel] = amplify(buffers[index], count);
        }
        fifo_.push_back(std::move(packet));
        tx_.next += count;
        tx_.samples += count;
        if (flags & SOAPY_SDR_END_BURST && count == Tick(wanted)) {
            tx_.is_active = false;
            note("end", {});
        }
        changed_.notify_all();
        return count;
    }

    int readStreamStatus(Stream*, size_t& mask, int& flags, long long&, long timeout_us) override {
        Lock lock(mutex_);
        mask = 1, flags = 0;
        if (!await(lock, timeout_us, [&] { return check_underrun(), !reports_.empty(); }, 0.02))
            return SOAPY_SDR_TIMEOUT;
        const int report = reports_.front();
        reports_.pop_front();
        return report;
    }

    int readStream(Stream*, void* const* buffers, size_t wanted, int& flags, long long& ns,
                   long timeout_us) override {
        Lock lock(mutex_);
        if (rx_.samples >= fail_at_s_ * rx_.rate)
            return fail(lock, timeout_us);
        Tick count = std::min(Tick(wanted), PACKET);
        if (!overflows_.empty())
            count = std::min(count, Tick(overflows_.front()) - rx_.samples);
        if (count <= 0 && wanted) {
            overflows_.pop_front();
            return overflow(option("overflow_samples", 10007));
        }
        const auto ready = [&] { return (is_lockstep_ ? tx_.next + delay_ : now(rx_)) - rx_.next; };
        const bool waits_for_tx = is_lockstep_ && is_looped_;
        if (!rx_.is_active || waits_for_tx || !is_lockstep_) {
            const Tick least = is_lockstep_ ? 1 : count;
            if (!await(lock, timeout_us, [&] { return rx_.is_active && ready() >= least; }))
                return SOAPY_SDR_TIMEOUT;
            if (!is_lockstep_ && ready() > fifo_s_ * rx_.rate)
                return overflow(ready());
            count = std::min(count, ready());
        }
        for (size_t index = 0; index < rx_.channels.size(); ++index)
            deliver(receive(rx_.channels[index], count), buffers[index]);
        flags = SOAPY_SDR_HAS_TIME;
        ns = std::llround(rx_.next / rx_.rate * 1e9);
        rx_.next += count;
        rx_.samples += count;
        changed_.notify_all();
        return count;
    }

  private:
    const Port& port(int way, size_t n) const {
        return sides_[way].ports.at(n);
    }
    double time_at(double host) const {
        return (host - zero_) * speed_;
    }
    Tick now(const Side& side) const {
        return time_at(host_seconds()) * side.rate;
    }

    template <class Test> bool await(Lock& lock, long timeout_us, Test test, double poll_s = 1e-3) {
        const double deadline = host_seconds() + 1e-6 * timeout_us;
        while (!test()) {
            if (host_seconds() > deadline)
                return false;
            changed_.wait_for(lock, std::chrono::duration<double>(poll_s));
        }
        return true;
    }

    void note(const char* event, const std::map<std::string, double>& numbers,
              const std::string& more = "") {
        log_ << "{\"event\": \"" << event << "\", \"sent\": " << tx_.samples;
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
             ", \"antenna\": \"" + first.antenna + "\", \"clock\": \"" + clock_source_ + "\"");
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

    int overflow(Tick lost) {
        note("overflow", {{"received", rx_.samples}, {"lost", lost}});
        rx_.next += lost;
        return SOAPY_SDR_OVERFLOW;
    }

    // Forgets the packets that are done with, and counts the samples that have yet to leave.
    Tick queued() {
        const bool is_heard = is_looped_ && (rx_.is_active || (is_lockstep_ && !rx_.samples));
        const Tick heard = rx_.next - delay_ - 1;
        const Tick gone = !is_lockstep_ ? now(tx_) : is_heard ? heard : tx_.next;
        while (!fifo_.empty() && fifo_.front().end <= (is_heard ? std::min(gone, heard) : gone))
            fifo_.pop_front();
        Tick count = 0;
        for (const Packet& one : fifo_)
            count += std::max(0LL, one.end - std::max(one.start, gone));
        return count;
    }

    void check_underrun() {
        if (is_lockstep_ || !tx_.is_active || tx_.next >= now(tx_))
            return;
        tx_.is_active = false;
        reports_.push_back(SOAPY_SDR_UNDERFLOW);
        note("underrun", {});
    }

    void begin_burst(bool is_timed, long long ns) {
        is_timed &= !is_lockstep_ || tx_.samples; // in lockstep, time begins with the first sample
        tx_.next = std::max(tx_.next, is_lockstep_ ? 0 : now(tx_));
        const Tick due = std::llround(ns * 1e-9 * tx_.rate);
        if (is_timed && due < tx_.next) {
            reports_.push_back(SOAPY_SDR_TIME_ERROR);
            note("late", {{"by_s", (tx_.next - due) / tx_.rate}});
        } else if (is_timed) {
            tx_.next = due;
        }
        tx_.is_active = true;
        note_tuning("burst", tx_, is_timed);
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

    std::vector<Sample> receive(size_t channel, Tick count) {
        std::vector<Sample> out(count);
        for (Tick n = 0; n < count && !antenna_.empty(); ++n)
            out[n] = antenna_[(rx_.next - rx_origin_ + n) % antenna_.size()];
        for (Tick n = 0; n < count && noise_ > 0; ++n)
            out[n] += noise_ * Sample(normal_(random_), normal_(random_));
        const Tick first = rx_.next - delay_;
        for (const Packet& packet : fifo_) {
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

    const double fifo_s_ = option("fifo_s", 0.05), speed_ = 1 + 1e-6 * option("clock_ppm", 0);
    const double fail_at_s_ = option("fail_at_s", INFINITY);
    const bool is_lockstep_ = option("lockstep", 0), is_looped_ = option("loopback", 0);
    const Tick delay_ = option("delay_samples", 0);
    const float saturation_ = option("saturation", INFINITY), am_pm_ = option("am_pm_rad", 0);
    const float noise_ = option("noise_rms", 0) / std::sqrt(2);
    const Sample loop_gain_ =
        std::polar<float>(option("loop_gain", 1), option("loop_phase_rad", 0));
    double pause_at_s_ = option("pause_at_s", INFINITY), zero_ = host_seconds();
    std::deque<double> overflows_ = options("overflow_at");

    Side sides_[2], &tx_ = sides_[SOAPY_SDR_TX], &rx_ = sides_[SOAPY_SDR_RX];
    std::string clock_source_ = "internal";
    std::deque<Packet> fifo_;
    std::deque<int> reports_;
    std::vector<Sample> antenna_;
    Tick rx_origin_ = 0;
    bool has_failed_ = false;
    std::minstd_rand random_;
    std::normal_distribution<float> normal_;
    std::ofstream log_{"radio.log"};
    std::mutex mutex_;
    std::condition_variable changed_;
};

KwargsList find(const Kwargs&) {
    return option("absent", 0) ? KwargsList{} : KwargsList{{{"serial", "0"}}};
}

Device* make(const Kwargs&) {
    if (option("absent", 0))
        throw std::runtime_error("no device found");
    return new Radio;
}

const Registry registered("virtual", find, make, SOAPY_SDR_ABI_VERSION);

} // namespace
