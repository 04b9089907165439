#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "unpark/chunk.hpp"

namespace harness {

/// The most that any server reads, or gathers for one write, at a time. Every server gets the library's
/// size, so that none is slowed by a worse one.
inline constexpr std::size_t buffer_bytes = unpark::Buffer::capacity;

/// A lease on a block from the calling thread's free list, taken at first use. Holding it only while bytes
/// are under way keeps an idle connection small, and a busy thread on the same few cache lines.
class Buffer {
public:
    Buffer() = default;
    Buffer(Buffer&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
    Buffer& operator=(Buffer other) noexcept {
        std::swap(block_, other.block_);
        return *this;
    }
    ~Buffer() { release(); }

    std::span<char, buffer_bytes> space() {
        if (block_ == nullptr) block_ = take();
        return std::span<char, buffer_bytes>(block_, buffer_bytes);
    }

    void release() {
        if (block_ != nullptr) give_back(std::exchange(block_, nullptr));
    }

private:
    static char* take();
    static void give_back(char* block);

    char* block_ = nullptr;
};

}  // namespace harness
