#include "harness/plan/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "harness/plan/input_error.hpp"
#include "harness/plan/text.hpp"

namespace harness {
namespace {

struct Unit {
    std::string_view suffix;
    double scale;
};
using Units = std::span<const Unit>;

/// `written` ascends, and is used in both directions; `accepted` holds other spellings.
struct Dimension {
    Units written;
    Units accepted;
    std::string_view expected;
};

constexpr auto count_units = std::to_array<Unit>({{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}});
constexpr auto count_spellings = std::to_array<Unit>({{"K", 1e3}});
constexpr auto byte_units =
    std::to_array<Unit>({{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}});
constexpr auto byte_spellings = std::to_array<Unit>(
    {{"", 1}, {"k", 1e3}, {"kB", 1e3}, {"KB", 1e3}, {"M", 1e6}, {"MB", 1e6}, {"GB", 1e9}});
constexpr auto time_units =
    std::to_array<Unit>({{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}});
constexpr auto time_spellings = std::to_array<Unit>({{"\u00b5s", 1e3}, {"\u03bcs", 1e3}, {"m", 60e9}});
constexpr auto percent_units = std::to_array<Unit>({{"%", 0.01}});

constexpr Dimension counts{count_units, count_spellings, "a number such as 500, 20k or 1.5M"};
constexpr Dimension sizes{byte_units, byte_spellings, "a size such as 64, 4KiB, 1MiB or 10kB"};
constexpr Dimension times{time_units, time_spellings, "a time with its unit: ns, us, ms, s, min or h"};
constexpr Dimension percentages{percent_units, {}, "a percentage such as 10%"};

double parse(std::string_view text, const Dimension& dimension) {
    text = trim(text);
    double number = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc{} && std::isfinite(number)) {
        const std::string_view suffix = trim(text.substr(static_cast<std::size_t>(rest - text.data())));
        if (number == 0 && suffix.empty()) return 0;
        for (const Units units : {dimension.written, dimension.accepted}) {
            const auto unit = std::ranges::find(units, suffix, &Unit::suffix);
            if (unit != units.end()) return number * unit->scale;
        }
    }
    throw InputError("'{}' is not {}", text, dimension.expected);
}

std::string exact(double value, Units units) {
    Unit best = units.front();
    for (const Unit& unit : units) {
        if (value >= unit.scale && std::fmod(value, unit.scale) == 0) best = unit;
    }
    return fmt::format("{}{}", value / best.scale, best.suffix);
}

double parse_within(std::string_view text, const Dimension& dimension, double least, double most) {
    const double value = parse(text, dimension);
    if (value < least || value > most) {
        throw InputError("'{}' is out of range: the limits are {} and {}", trim(text),
                         exact(least, dimension.written), exact(most, dimension.written));
    }
    return value;
}

std::uint64_t parse_whole(std::string_view text, const Dimension& dimension, std::uint64_t least,
                          std::uint64_t most) {
    const double value = parse_within(text, dimension, static_cast<double>(least), static_cast<double>(most));
    // 1.1k is not exactly 1100 in binary.
    constexpr double tolerance = 1e-6;
    if (std::abs(value - std::round(value)) > tolerance) throw InputError("'{}' is not whole", trim(text));
    return static_cast<std::uint64_t>(std::round(value));
}

std::string rounded(double value, Units units, std::string_view gap) {
    constexpr double rounds_up_to_one = 0.9995;
    Unit best = units.front();
    for (const Unit& unit : units) {
        if (value >= unit.scale * rounds_up_to_one) best = unit;
    }
    const double scaled = value / best.scale;
    if (scaled == 0) return fmt::format("0{}{}", gap, best.suffix);
    constexpr int most_decimals = 4;
    const int decimals =
        std::clamp(2 - static_cast<int>(std::floor(std::log10(scaled / rounds_up_to_one))), 0, most_decimals);
    return fmt::format("{:.{}f}{}{}", scaled, decimals, gap, best.suffix);
}

}  // namespace

double parse_number(std::string_view text, double least, double most) {
    return parse_within(text, counts, least, most);
}

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
    return parse_whole(text, counts, least, most);
}

std::uint64_t parse_bytes(std::string_view text, std::uint64_t least, std::uint64_t most) {
    return parse_whole(text, sizes, least, most);
}

std::chrono::nanoseconds parse_duration(std::string_view text, std::chrono::nanoseconds least,
                                        std::chrono::nanoseconds most) {
    return std::chrono::nanoseconds(std::llround(
        parse_within(text, times, static_cast<double>(least.count()), static_cast<double>(most.count()))));
}

double parse_percentage(std::string_view text) {
    const double share = parse(text, percentages);
    if (share <= 0 || share > 100) throw InputError("'{}' is out of range: above 0%, up to 10000%", text);
    return share;
}

std::string exact_bytes(std::uint64_t bytes) { return exact(static_cast<double>(bytes), byte_units); }

std::string exact_duration(std::chrono::nanoseconds duration) {
    return exact(static_cast<double>(duration.count()), time_units);
}

std::string rounded_number(double value) { return rounded(value, count_units, ""); }
std::string rounded_bytes(double bytes) { return rounded(bytes, byte_units, " "); }
std::string rounded_duration(double nanoseconds) { return rounded(nanoseconds, time_units, " "); }

std::string rounded_duration(std::chrono::nanoseconds duration) {
    return rounded_duration(static_cast<double>(duration.count()));
}

}  // namespace harness
