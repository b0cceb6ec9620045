// A SoapySDR driver with no hardware behind it. GNU Radio's Soapy blocks open it directly, and its
// UHD blocks through SoapyUHD. ../radio.py describes its options and its files.
#include "receiver.h"
#include "transmitter.h"
#include <SoapySDR/Registry.hpp>

namespace {

using namespace SoapySDR;
using namespace virtual_radio;
using Names = std::vector<std::string>;

class Radio : public Device {
  public:
    std::string getDriverKey() const override {
        return "virtual";
    }
    std::string getHardwareKey() const override {
        return "virtual";
    }
    size_t getNumChannels(int way) const override {
        return state_.sides[way].ports.size();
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
        state_.sides[way].ports.at(n).antenna = name;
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
        state_.sides[way].ports.at(n).gain = gain;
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
        state_.sides[way].ports.at(n).frequency =
            step * std::round(std::clamp(hz, 7e7, 6e9) / step);
        if (option("one_oscillator", 0)) {
            for (size_t other = 0; other < getNumChannels(way); ++other)
                state_.sides[way].ports[other].frequency = port(way, n).frequency;
        }
    }

    RangeList getBandwidthRange(int, size_t) const override {
        return {{2e5, 2e8}};
    }
    double getBandwidth(int way, size_t n) const override {
        return port(way, n).bandwidth;
    }
    void setBandwidth(int way, size_t n, double hz) override {
        state_.sides[way].ports.at(n).bandwidth = hz;
    }

    double getMasterClockRate() const override {
        return option("master_clock_hz", 200e6);
    }
    RangeList getSampleRateRange(int, size_t) const override {
        return {{1e5, 2e8}};
    }
    double getSampleRate(int way, size_t) const override {
        return state_.sides[way].rate;
    }
    void setSampleRate(int way, size_t, double rate) override {
        const double clock = getMasterClockRate();
        state_.sides[way].rate = clock / std::max(1.0, std::round(clock / rate));
    }

    Names listClockSources() const override {
        return {"internal", "external"};
    }
    std::string getClockSource() const override {
        return state_.clock_source;
    }
    void setClockSource(const std::string& name) override {
        state_.clock_source = name;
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
        return state_.clock_source == "internal" || option("reference", 1) ? "true" : "false";
    }

    bool hasHardwareTime(const std::string&) const override {
        return true;
    }
    long long getHardwareTime(const std::string& what) const override {
        const double host = host_seconds();
        return std::llround(1e9 * state_.time_at(what == "PPS" ? std::floor(host) : host));
    }
    void setHardwareTime(long long ns, const std::string& what) override {
        const double host = host_seconds();
        if (what != "CMD")
            state_.zero = (what == "PPS" ? std::ceil(host) : host) - ns * 1e-9 / state_.speed;
    }

    Names getStreamFormats(int, size_t) const override {
        return {"CF32", "CS16"};
    }
    size_t getStreamMTU(Stream*) const override {
        return PACKET;
    }

    Stream* setupStream(int way, const std::string& format, const std::vector<size_t>& channels,
                        const Kwargs&) override {
        Lock lock(state_.mutex);
        Side& side = state_.sides[way];
        side.channels = channels.empty() ? std::vector<size_t>{0} : channels;
        side.is_float = format == "CF32";
        if (way == SOAPY_SDR_TX)
            transmitter_.open();
        return reinterpret_cast<Stream*>(&side);
    }

    int activateStream(Stream* stream, int flags, long long ns, size_t) override {
        if (reinterpret_cast<Side*>(stream) == &state_.rx)
            receiver_.start(flags, ns);
        return 0;
    }

    int deactivateStream(Stream* stream, int, long long) override {
        Lock lock(state_.mutex);
        reinterpret_cast<Side*>(stream)->is_active = false;
        return 0;
    }

    void closeStream(Stream* stream) override {
        Lock lock(state_.mutex);
        transmitter_.flush();
        if (reinterpret_cast<Side*>(stream) == &state_.tx)
            transmitter_.close();
    }

    int writeStream(Stream*, const void* const* buffers, size_t wanted, int& flags, long long ns,
                    long timeout_us) override {
        return transmitter_.write(buffers, wanted, flags, ns, timeout_us);
    }

    int readStreamStatus(Stream*, size_t& mask, int& flags, long long&, long timeout_us) override {
        mask = 1, flags = 0;
        return transmitter_.read_status(timeout_us);
    }

    int readStream(Stream*, void* const* buffers, size_t wanted, int& flags, long long& ns,
                   long timeout_us) override {
        return receiver_.read(buffers, wanted, flags, ns, timeout_us);
    }

  private:
    const Port& port(int way, size_t n) const {
        return state_.sides[way].ports.at(n);
    }

    State state_;
    Transmitter transmitter_{state_};
    Receiver receiver_{state_};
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
