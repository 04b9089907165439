#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace unpark::detail {

/// One thread's cache of small blocks: coroutine frames, task headers and requests.
/// Every block comes from ::operator new, so any thread may free it, into its own cache.
class BlockPool {
public:
    void* allocate(std::size_t bytes) {
        const std::size_t size_class = class_of(bytes);
        if (size_class >= classes || free_[size_class] == nullptr)
            return ::operator new(size_class * granule + overhang);
        FreeBlock* block = free_[size_class];
        free_[size_class] = block->next;
        room_bytes_ += size_class * granule;
        return block;
    }

    void deallocate(void* block, std::size_t bytes) noexcept {
        const std::size_t size_class = class_of(bytes);
        if (size_class >= classes || room_bytes_ <= size_class * granule) return ::operator delete(block);
        free_[size_class] = new (block) FreeBlock{free_[size_class]};
        room_bytes_ -= size_class * granule;
    }

    /// Frees what is cached, and caches at most `bytes` from now on.
    void reset(std::size_t bytes) noexcept;

private:
    struct FreeBlock {
        FreeBlock* next;
    };
    static constexpr std::size_t granule = 16;
    /// malloc rounds to 8 bytes past a multiple of 16, so those come free.
    static constexpr std::size_t overhang = 8;
    static constexpr std::size_t classes = 2048 / granule + 1;
    static constexpr std::size_t class_of(std::size_t bytes) {
        return (bytes + granule - 1 - overhang) / granule;
    }

    std::size_t room_bytes_ = 0;
    std::array<FreeBlock*, classes> free_{};
};

inline constinit thread_local BlockPool block_pool;

/// Derive from this to be allocated from the pool.
struct Pooled {
    static void* operator new(std::size_t bytes) { return block_pool.allocate(bytes); }
    static void operator delete(void* block, std::size_t bytes) noexcept {
        block_pool.deallocate(block, bytes);
    }
};

/// The pool as a standard allocator.
template <class T>
struct PoolAllocator {
    using value_type = T;

    PoolAllocator() = default;
    template <class Other>
    PoolAllocator(const PoolAllocator<Other>& /*other*/) noexcept {}

    T* allocate(std::size_t count) { return static_cast<T*>(block_pool.allocate(count * sizeof(T))); }
    void deallocate(T* block, std::size_t count) noexcept { block_pool.deallocate(block, count * sizeof(T)); }
    bool operator==(const PoolAllocator&) const = default;
};

}  // namespace unpark::detail
