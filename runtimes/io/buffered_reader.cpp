#include "unpark/buffered_reader.hpp"

#include <algorithm>
#include <cstring>

namespace unpark {
namespace {

/// A reader that has run dry keeps no more memory than this while it waits.
constexpr std::size_t idle_capacity = 4096;

}  // namespace

/// Marks a read as in progress. A second one would consume what the first has counted on.
class BufferedReader::Turn {
public:
    explicit Turn(BufferedReader& reader)
        : flag_(reader.is_reading_), is_ours_(!std::exchange(flag_, true)) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
        if (is_ours_) flag_ = false;
    }
    explicit operator bool() const { return is_ours_; }

private:
    bool& flag_;
    bool is_ours_;
};

Task<Result<>> BufferedReader::fill() {
    bytes_.erase(0, std::exchange(consumed_, 0));
    if (bytes_.empty() && bytes_.capacity() > idle_capacity) bytes_.shrink_to_fit();
    auto chunk = co_await stream_->receive();
    if (!chunk) co_return chunk.error();
    if (chunk->empty()) co_return Error(Errc::end_of_stream);
    bytes_ += chunk->text();
    co_return Result<>();
}

Task<Result<>> BufferedReader::fill_to(std::size_t count) {
    const Turn turn(*this);
    if (!turn) co_return Error(Errc::read_in_progress);
    co_await detail::Checkpoint();
    while (buffered().size() < count) {
        auto filled = co_await fill();
        if (!filled) co_return filled;
    }
    co_return Result<>();
}

void BufferedReader::move_to(std::span<std::byte> buffer) {
    consumed_ += buffered().copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
}

Task<Result<>> BufferedReader::read_exact(std::span<std::byte> buffer) {
    auto filled = co_await fill_to(buffer.size());
    if (filled) move_to(buffer);
    co_return filled;
}

Task<Result<std::size_t>> BufferedReader::read(std::span<std::byte> buffer) {
    auto filled = co_await fill_to(std::min<std::size_t>(buffer.size(), 1));
    if (!filled && filled.error() != Errc::end_of_stream) co_return filled.error();
    const std::size_t count = std::min(buffer.size(), buffered().size());
    move_to(buffer);
    co_return count;
}

Task<Result<std::string>> BufferedReader::read_until(std::string delimiter, std::size_t limit) {
    if (delimiter.empty()) detail::throw_usage_error("read_until() needs a delimiter");
    const Turn turn(*this);
    if (!turn) co_return Error(Errc::read_in_progress);
    co_await detail::Checkpoint();
    for (std::size_t searched = 0;;) {
        const std::string_view window = buffered().substr(0, limit);
        // Unlike string_view::find(), memmem() is linear whatever the bytes are.
        const auto* found = static_cast<const char*>(
            ::memmem(window.data() + searched, window.size() - searched, delimiter.data(), delimiter.size()));
        if (found != nullptr) {
            std::string piece(window.data(), found + delimiter.size());
            consumed_ += piece.size();
            co_return piece;
        }
        if (window.size() == limit) co_return Error(Errc::too_long);
        searched = window.size() - std::min(window.size(), delimiter.size() - 1);
        auto filled = co_await fill();
        if (!filled) co_return filled.error();
    }
}

Task<Result<std::string>> BufferedReader::read_line(std::size_t limit) {
    auto line = co_await read_until("\n", limit);
    if (line) line->resize(line->size() - (line->ends_with("\r\n") ? 2 : 1));
    co_return line;
}

}  // namespace unpark
