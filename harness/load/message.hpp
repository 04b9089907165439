#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "harness/load/request.hpp"
#include "harness/workloads/wire/http.hpp"

namespace harness::load {

/// A cursor over the bytes of one request or reply: a head, then a payload from the pattern. It serves both
/// to write a message and to check one, and takes the same memory whatever the payload's size.
class Message {
public:
    Message() = default;
    /// Neither is for Protocol::foreign_http, whose bytes are not ours to choose.
    static Message request(Protocol protocol, const Request& request);
    static Message reply(Protocol protocol, const Request& request);

    [[nodiscard]] bool done() const { return offset_ == size(); }
    [[nodiscard]] bool in_head() const { return offset_ < head_size_; }
    [[nodiscard]] std::size_t offset() const { return offset_; }
    [[nodiscard]] std::size_t size() const { return head_size_ + payload_size_; }

    /// The next contiguous bytes. A piece of the head lives as long as the message, and any other for ever.
    [[nodiscard]] std::string_view piece() const;
    void advance(std::size_t bytes) { offset_ += bytes; }

private:
    Message(std::uint32_t tag, std::size_t payload_size) : payload_size_(payload_size), tag_(tag) {}
    void set_head(std::string_view head) { head_size_ = head.copy(head_.data(), head_.size()); }

    std::array<char, wire::max_http_text_bytes> head_{};
    std::size_t head_size_ = 0;
    std::size_t payload_size_ = 0;
    std::size_t offset_ = 0;
    std::uint32_t tag_ = 0;
};

}  // namespace harness::load
