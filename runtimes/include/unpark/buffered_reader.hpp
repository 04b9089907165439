#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "unpark/stream.hpp"

namespace unpark {

/// Reads a Stream, which must outlive it, in pieces of the caller's choosing. It takes one read at a time.
///
/// A read that fails or is cancelled consumes nothing: what has arrived stays for the next one. The error is
/// Errc::end_of_stream if the stream ends first.
class BufferedReader {
public:
    explicit BufferedReader(Stream& stream) : stream_(&stream) {}

    /// Fills `buffer`.
    Task<Result<>> read_exact(std::span<std::byte> buffer);
    /// Everything up to and including `delimiter`, which must not be empty. Errc::too_long if that is more
    /// than `limit` bytes.
    Task<Result<std::string>> read_until(std::string delimiter, std::size_t limit);
    /// A line without its "\n" or "\r\n", which counts towards `limit`.
    Task<Result<std::string>> read_line(std::size_t limit);
    /// At least one byte, unless `buffer` is empty. Zero is the end of the stream.
    Task<Result<std::size_t>> read(std::span<std::byte> buffer);

    /// What has arrived and has not been consumed. Valid until the next read.
    [[nodiscard]] std::string_view buffered() const { return std::string_view(bytes_).substr(consumed_); }

private:
    class Turn;
    Task<Result<>> fill();
    Task<Result<>> fill_to(std::size_t count);
    void move_to(std::span<std::byte> buffer);

    Stream* stream_;
    std::string bytes_;
    std::size_t consumed_ = 0;
    bool is_reading_ = false;
};

}  // namespace unpark
