#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "runtimes/uring/ring.hpp"
#include "unpark/chunk.hpp"

namespace unpark::detail {

/// The buffers from which the kernel picks one when bytes arrive, so that a waiting read holds none.
///
/// A buffer that is taken is replaced at once from the thread's pool. A Chunk therefore owes nothing to the
/// ring, and a task that keeps one starves nobody.
class BufferRing {
public:
    static constexpr std::uint16_t group = 0;

    Error open(Ring& ring, unsigned capacity);
    /// Adds the first few buffers, or doubles their number, as far as there is room.
    void grow();
    /// The buffer that a completion names, holding `size` bytes.
    Buffer::Lease take(std::uint32_t completion_flags, std::int32_t size);
    [[nodiscard]] bool empty() const { return buffers_.empty(); }

private:
    struct Free {
        void operator()(void* memory) const { std::free(memory); }
    };

    void provide(std::size_t id);

    std::unique_ptr<io_uring_buf_ring, Free> shared_;
    unsigned capacity_ = 0;
    std::vector<Buffer::Lease> buffers_;  ///< By id.
};

}  // namespace unpark::detail
