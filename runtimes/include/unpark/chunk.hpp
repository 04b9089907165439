#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace unpark {

/// A pooled receive buffer. Drivers fill it; users see it as a Chunk.
struct Buffer {
    /// Not a multiple of the page size. AMD's Zen 3 copies five times slower to just past the source's offset
    /// in a page, and a reader that fell behind at such an offset would stay on it with every full read.
    static constexpr std::size_t capacity = std::size_t{64} * 1024 + 64;

    struct Release {
        void operator()(Buffer* buffer) const noexcept;
    };
    using Lease = std::unique_ptr<Buffer, Release>;

    /// An empty buffer from this thread's pool. Any thread may release it.
    static Lease acquire();

    Buffer* next;
    std::uint32_t begin;
    std::uint32_t end;
    std::byte bytes[capacity];
};

/// Received bytes, in a buffer that goes back to the pool with the Chunk. Empty at the end of the stream.
class Chunk {
public:
    Chunk() = default;
    explicit Chunk(Buffer::Lease buffer) : buffer_(std::move(buffer)) {}

    [[nodiscard]] std::byte* data() const { return buffer_ ? buffer_->bytes + buffer_->begin : nullptr; }
    [[nodiscard]] std::size_t size() const { return buffer_ ? buffer_->end - buffer_->begin : 0; }
    [[nodiscard]] bool empty() const { return size() == 0; }
    [[nodiscard]] std::byte* begin() const { return data(); }
    [[nodiscard]] std::byte* end() const { return data() + size(); }
    [[nodiscard]] std::string_view text() const { return {reinterpret_cast<const char*>(data()), size()}; }

private:
    Buffer::Lease buffer_;
};

}  // namespace unpark
