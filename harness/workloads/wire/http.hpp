#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

/// The messages of `http`. `GET /SIZE/TAG` is answered with SIZE bytes of the pattern from TAG on, and any
/// other target with the server's `--reply-size` bytes from 0 on.
namespace harness::wire {

/// Room for any text that the functions below write.
inline constexpr std::size_t max_http_text_bytes = 128;
using HttpText = std::span<char, max_http_text_bytes>;

/// Writes the request for one body, and returns the part of `text` that it took.
std::string_view http_request(HttpText text, std::uint32_t reply_size, std::uint32_t tag);

/// Writes all that precedes the body in the reply to such a request.
std::string_view http_reply_head(HttpText text, std::uint32_t reply_size);

}  // namespace harness::wire
