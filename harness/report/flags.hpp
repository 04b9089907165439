#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/report/report.hpp"

namespace harness {

/// A generator that is usefully busy for this much of a window may be what limits it.
inline constexpr double client_bound_share = 0.9;

/// A rate counts as achieved when this much of it is.
inline constexpr double achieved_share = 0.95;

/// A reason to read a case with care.
struct Flag {
    std::string name;
    std::string meaning;  ///< With what to do about it.
    bool voids_verdicts = false;
    bool (*applies)(const CaseResult&) = nullptr;
};

/// In the order of a case's list.
std::span<const Flag> flags();

/// Of a case whose metrics are known.
std::vector<std::string> flags_of(const CaseResult& result);
bool has_flag(const CaseResult& result, std::string_view name);

}  // namespace harness
