#pragma once

// The values of flags that have more structure than a quantity. Each text_of() parses back.

#include <string>
#include <string_view>

#include "harness/plan/method.hpp"
#include "harness/plan/params.hpp"

namespace harness {

/// `64`, or `64@99+100KiB@1`.
SizeMix parse_size_mix(std::string_view text);
std::string text_of(const SizeMix& mix);

/// `10us`, `exp:10us`, or `10us@99+1ms@1`.
ServiceTime parse_service_time(std::string_view text);
std::string text_of(const ServiceTime& time);

/// `p99=1ms`.
Slo parse_slo(std::string_view text);
std::string text_of(const Slo& slo);

/// Splits at blanks. Single or double quotes keep a word together; nothing is expanded.
Argv parse_launcher(std::string_view text);

/// The position of `text` among `choices`.
std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices);

}  // namespace harness
