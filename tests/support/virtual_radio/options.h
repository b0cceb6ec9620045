// Reads the options that radio.py describes.
#pragma once
#include <SoapySDR/Types.hpp>
#include <cstdlib>
#include <deque>
#include <sstream>

namespace virtual_radio {

inline std::string option(const char* name) {
    const char* text = std::getenv("VIRTUAL_RADIO");
    return SoapySDR::KwargsFromString(text ? text : "")[name];
}

inline double option(const char* name, double usual) {
    return option(name).empty() ? usual : std::stod(option(name));
}

inline std::deque<double> options(const char* name) {
    std::istringstream text(option(name));
    std::deque<double> values;
    for (double value; text >> value;)
        values.push_back(value);
    return values;
}

} // namespace virtual_radio
