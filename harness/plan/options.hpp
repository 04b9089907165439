#pragma once

// The one table of settings. Flags and suite files both go through it.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "harness/plan/method.hpp"
#include "harness/plan/params.hpp"

namespace harness {

/// What the settings come to for one case.
struct Setup {
    Params params;
    Method method;
};

/// A parameter in a report: a number in base units, or text.
using Value = std::variant<double, std::string>;
using Values = std::map<std::string, Value>;

/// A parameter for a report, and for a label.
struct Shown {
    Value value;
    std::string text;  ///< As a user would type it.
};

/// A flag of `run` that is also a key of a suite file.
struct Option {
    enum class Count : std::uint8_t { one, list, repeated };

    std::string name;
    std::string section;  ///< Cases, Load, Server or Method.
    std::string placeholder;
    std::string help;
    Count count = Count::one;
    /// Parses one value. Null where only the whole plan can judge it.
    void (*apply)(Setup&, std::string_view) = nullptr;
    /// Set for the members of Params, which a list sweeps.
    Shown (*show)(const Params&) = nullptr;
};

/// In the order of `--help`.
std::span<const Option> options();
/// Null for an unknown name.
const Option* find_option(std::string_view name);

/// The values given for each option, as text that is known to parse.
using Settings = std::map<std::string, std::vector<std::string>>;

/// Splits lists at commas, checks each value, and stores them. Throws InputError.
void set_option(Settings& settings, const Option& option, const std::vector<std::string>& texts);

/// `defaults` with `overrides` laid over them. A window that may lengthen replaces a fixed one.
Settings overlaid(Settings defaults, const Settings& overrides);

}  // namespace harness
