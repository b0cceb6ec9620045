// Writes a file on a thread of its own, so that a slow disk makes no underrun.
#pragma once
#include <chrono>
#include <fstream>
#include <future>
#include <string>

namespace virtual_radio {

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

} // namespace virtual_radio
