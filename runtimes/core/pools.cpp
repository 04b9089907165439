#include "runtimes/core/pools.hpp"

#include <utility>

#include "unpark/chunk.hpp"
#include "unpark/detail/block_pool.hpp"

// Present when the program runs under AddressSanitizer, however this file was built.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] void __asan_init();

namespace unpark {
namespace {

constexpr std::size_t cached_block_bytes = std::size_t{16} << 20U;
constexpr std::size_t cached_buffers = 2048;

struct BufferPool {
    Buffer* free = nullptr;
    std::size_t room = 0;
    bool is_open = false;
};
constinit thread_local BufferPool buffer_pool;

}  // namespace

Buffer::Lease Buffer::acquire() {
    Buffer* buffer = buffer_pool.free;
    if (buffer == nullptr) {
        buffer = new Buffer;
    } else {
        buffer_pool.free = buffer->next;
        ++buffer_pool.room;
    }
    buffer->begin = buffer->end = 0;
    return Lease(buffer);
}

void Buffer::Release::operator()(Buffer* buffer) const noexcept {
    if (buffer_pool.room == 0) return delete buffer;
    buffer->next = buffer_pool.free;
    buffer_pool.free = buffer;
    --buffer_pool.room;
}

namespace detail {

void BlockPool::reset(std::size_t bytes) noexcept {
    for (FreeBlock*& block : free_) {
        while (block != nullptr) ::operator delete(std::exchange(block, block->next));
    }
    room_bytes_ = bytes;
}

void open_pools() {
    // With no cache, the sanitizer sees every frame and buffer come and go.
    if (buffer_pool.is_open || &__asan_init != nullptr) return;
    struct AtThreadExit {
        ~AtThreadExit() { close_pools(); }
    };
    static thread_local const AtThreadExit guard;
    block_pool.reset(cached_block_bytes);
    buffer_pool = {nullptr, cached_buffers, true};
}

void close_pools() {
    block_pool.reset(0);
    while (buffer_pool.free != nullptr) delete std::exchange(buffer_pool.free, buffer_pool.free->next);
    buffer_pool = {};
}

}  // namespace detail
}  // namespace unpark
