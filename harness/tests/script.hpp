#pragma once

#include <fmt/format.h>

#include <array>
#include <string>

#include "harness/workloads/wire/frame.hpp"
#include "harness/workloads/wire/http.hpp"
#include "harness/workloads/wire/pattern.hpp"

namespace harness::testing {

/// The pattern from `position` on, of any length.
inline std::string pattern(std::uint64_t position, std::size_t size) {
    std::string text;
    while (text.size() < size) text += wire::pattern_piece(position + text.size(), size - text.size());
    return text;
}

/// Requests, and the replies that they must get.
struct Script {
    std::string requests;
    std::string replies;

    Script& rpc(std::uint32_t size, std::uint32_t tag, std::uint32_t reply_size) {
        requests +=
            std::string(wire::bytes_of(wire::RequestHeader{size, tag, reply_size, 0})) + pattern(tag, size);
        replies += std::string(wire::bytes_of(wire::ReplyHeader{reply_size, tag})) + pattern(tag, reply_size);
        return *this;
    }

    Script& http(std::string_view line, std::uint32_t length, const std::string& body) {
        std::array<char, wire::max_http_text_bytes> head{};
        requests += fmt::format("{} HTTP/1.1\r\nHost: test\r\n\r\n", line);
        replies += std::string(wire::http_reply_head(head, length)) + body;
        return *this;
    }

    Script& get(std::uint32_t size, std::uint32_t tag) {
        return http(fmt::format("GET /{}/{}", size, tag), size, pattern(tag, size));
    }
};

/// Around the size of a buffer.
inline constexpr std::array<std::uint32_t, 9> awkward_sizes{0,      1,      64,      65'400, 65'535,
                                                            65'536, 65'537, 300'000, 5};

inline Script rpc_script() {
    Script script;
    for (const std::uint32_t size : awkward_sizes)
        script.rpc(size, size + 7, 3).rpc(3, UINT32_MAX - size, size);
    return script;
}

inline Script http_script() {
    Script script;
    for (const std::uint32_t size : awkward_sizes) script.get(size, UINT32_MAX - size);
    for (std::uint32_t tag = 0; tag < 3000; ++tag) script.get(tag % 50, tag);
    return script.http("HEAD /9/9", 9, "")
        .http("GET /", 64, pattern(0, 64))
        .http("GET /5/5x", 64, pattern(0, 64));
}

}  // namespace harness::testing
