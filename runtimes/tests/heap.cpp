#include "runtimes/tests/heap.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

#ifndef __has_feature
#define __has_feature(name) 0  // NOLINT
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || __has_feature(address_sanitizer) || \
    __has_feature(thread_sanitizer)

std::optional<std::int64_t> unpark::testing::heap_allocations() { return std::nullopt; }
std::optional<std::int64_t> unpark::testing::live_heap_blocks() { return std::nullopt; }

#else

namespace {

std::atomic<std::int64_t> allocated = 0;
std::atomic<std::int64_t> freed = 0;

void* count_new(void* block) {
    if (block == nullptr) throw std::bad_alloc();
    allocated.fetch_add(1, std::memory_order_relaxed);
    return block;
}

void count_delete(void* block) {
    if (block != nullptr) freed.fetch_add(1, std::memory_order_relaxed);
    std::free(block);
}

}  // namespace

std::optional<std::int64_t> unpark::testing::heap_allocations() { return allocated.load(); }
std::optional<std::int64_t> unpark::testing::live_heap_blocks() { return allocated - freed; }

void* operator new(std::size_t size) { return count_new(std::malloc(size)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
    return count_new(std::aligned_alloc(static_cast<std::size_t>(alignment), size));
}
void operator delete(void* block) noexcept { count_delete(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { count_delete(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { count_delete(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
    count_delete(block);
}

#endif
