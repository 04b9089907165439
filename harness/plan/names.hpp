#pragma once

// Names of enumerators, and of the entries of a registry.

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/plan/params.hpp"

namespace harness {

using Names = std::vector<std::string>;

/// An enumeration is spelt by an overload of this, which lists its names in order.
inline Names names_of(Transport /*unused*/) { return {"tcp", "unix", "udp"}; }
inline Names names_of(Arrival /*unused*/) { return {"even", "poisson"}; }
inline Names names_of(Policy /*unused*/) { return {"balanced", "latency", "efficiency"}; }
inline Names names_of(ServiceTime::Shape /*unused*/) { return {"fixed", "exponential", "bimodal"}; }

template <class Enum>
std::string name_of(Enum value) {
    return names_of(value).at(static_cast<std::size_t>(value));
}

/// The `name` of each entry.
template <class Entries>
Names names_in(const Entries& entries) {
    Names names;
    for (const auto& entry : entries) names.push_back(entry.name);
    return names;
}

/// Null if no entry has that `name`.
template <class Entry>
const Entry* find_named(std::span<const Entry> entries, std::string_view name) {
    const auto found = std::ranges::find(entries, name, &Entry::name);
    return found == entries.end() ? nullptr : &*found;
}

}  // namespace harness
