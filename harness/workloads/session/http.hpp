#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "harness/workloads/session/buffer.hpp"
#include "harness/workloads/session/reply.hpp"

namespace harness {

/// Reads the requests of `http`: GET and HEAD, without a body. Anything else gets an error and is the last.
class HttpProtocol {
public:
    static constexpr std::size_t max_request_bytes = 8192;

    /// `default_size` answers the targets that name no size.
    explicit HttpProtocol(std::uint32_t default_size) : default_size_(default_size) {}

    /// Takes one request from the front of `input`. Without a whole one, takes everything and returns none.
    std::optional<Reply> next(std::string_view& input, HeadSpace head);

private:
    std::optional<Reply> parse(std::string_view& text, HeadSpace head) const;
    std::optional<Reply> continue_request(std::string_view& input, HeadSpace head);

    Buffer partial_;  ///< The start of a request that a read cut short.
    std::uint32_t partial_bytes_ = 0;
    std::uint32_t default_size_;
};

}  // namespace harness
