#pragma once

#include <cstdint>
#include <optional>

namespace harness::testing {

/// The heap allocations that all threads have made. Unknown under a sanitizer, which owns the heap.
std::optional<std::uint64_t> allocation_count();

}  // namespace harness::testing
