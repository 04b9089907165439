#include "harness/tests/allocation_count.hpp"

#include <atomic>
#include <cstddef>

#ifndef __has_feature
#define __has_feature(name) 0  // NOLINT
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || __has_feature(address_sanitizer) || \
    __has_feature(thread_sanitizer)

std::optional<std::uint64_t> harness::testing::allocation_count() { return std::nullopt; }

#else

namespace {
std::atomic<std::uint64_t> allocations = 0;
}

std::optional<std::uint64_t> harness::testing::allocation_count() { return allocations.load(); }

// Counting in malloc, not in operator new, also sees libuv and Asio's aligned blocks.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept {
    ++allocations;
    return __libc_malloc(size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
    ++allocations;
    return __libc_memalign(alignment, size);
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

#endif
