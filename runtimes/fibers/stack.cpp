#include <sys/mman.h>

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cerrno>
#include <system_error>

#include "runtimes/fibers/sanitizers.hpp"
#include "unpark/detail/fiber_context.hpp"

namespace unpark::detail {
namespace {

using Memory = std::span<std::byte>;

/// A whole number of pages on every architecture, and more than most frames, which could jump one page.
constexpr std::size_t guard_bytes = std::size_t{64} << 10U;
constexpr std::size_t min_stack_bytes = std::size_t{16} << 10U;
constexpr std::size_t max_stack_bytes = std::size_t{1} << 30U;
constexpr std::size_t stack_alignment = 64;
constexpr std::size_t max_spare_stacks = 64;
constexpr std::size_t max_spare_stack_bytes = std::size_t{1} << 20U;

void unmap(Memory stack) { ::munmap(stack.data() - guard_bytes, guard_bytes + stack.size()); }

// Not Boost's protected_fixedsize_stack, which goes on without a guard when the kernel refuses one.
Memory map(std::size_t bytes) {
    void* start =
        ::mmap(nullptr, guard_bytes + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    int cause = errno;
    if (start != MAP_FAILED) {
        const Memory stack(static_cast<std::byte*>(start) + guard_bytes, bytes);
        if (::mprotect(stack.data(), bytes, PROT_READ | PROT_WRITE) == 0) return stack;
        cause = errno;
        unmap(stack);
    }
    throw std::system_error(cause, std::generic_category(),
                            "cannot map a fiber's stack (each takes two of vm.max_map_count)");
}

struct Spares {
    ~Spares() {
        std::ranges::for_each(stacks, unmap);
        ended = true;
    }

    boost::container::static_vector<Memory, max_spare_stacks> stacks;
    /// A static Runtime ends its fibers after the main thread's thread-locals.
    static inline thread_local bool ended = false;
};
thread_local Spares spares;

}  // namespace

FiberStack::FiberStack(std::size_t bytes) {
    if (bytes < min_stack_bytes || bytes > max_stack_bytes) {
        throw_usage_error("a fiber's stack must be from 16 KiB to 1 GiB");
    }
    bytes -= bytes % stack_alignment;
    if (Spares::ended || spares.stacks.empty() || spares.stacks.back().size() != bytes) {
        memory_ = map(bytes);
        return;
    }
    memory_ = spares.stacks.back();
    spares.stacks.pop_back();
}

FiberStack::~FiberStack() {
    // The fiber's outermost frames never returned.
    UNPARK_ASAN(__asan_unpoison_memory_region(memory_.data(), memory_.size()));
    if (Spares::ended || spares.stacks.size() == max_spare_stacks || memory_.size() > max_spare_stack_bytes) {
        unmap(memory_);
    } else {
        spares.stacks.push_back(memory_);
    }
}

}  // namespace unpark::detail
