#pragma once

// Quantities as people type and read them. The parsers throw InputError, with the accepted forms.

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace harness {

/// `2500`, `2.5k`, `1M`.
double parse_number(std::string_view text, double least, double most);
std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);
/// `64`, `64B`, `4KiB`, `1MB`.
std::uint64_t parse_bytes(std::string_view text, std::uint64_t least, std::uint64_t most);
/// `250us`, `1.5s`. Only 0 may go without a unit.
std::chrono::nanoseconds parse_duration(std::string_view text, std::chrono::nanoseconds least,
                                        std::chrono::nanoseconds most);
/// `10%` gives 0.1.
double parse_percentage(std::string_view text);

/// The shortest text that parses back to the same value.
std::string exact_bytes(std::uint64_t bytes);
std::string exact_duration(std::chrono::nanoseconds duration);

/// Three significant digits, for reading.
std::string rounded_number(double value);
std::string rounded_bytes(double bytes);
std::string rounded_duration(double nanoseconds);
std::string rounded_duration(std::chrono::nanoseconds duration);

}  // namespace harness
