#pragma once

#include <cstdint>
#include <optional>

namespace unpark::testing {

// Counts of operator new over all threads. They are unknown under a sanitizer, which owns the heap.

std::optional<std::int64_t> heap_allocations();
std::optional<std::int64_t> live_heap_blocks();

}  // namespace unpark::testing
