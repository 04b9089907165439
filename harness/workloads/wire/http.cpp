#include "harness/workloads/wire/http.hpp"

#include <fmt/compile.h>

namespace harness::wire {

std::string_view http_request(HttpText text, std::uint32_t reply_size, std::uint32_t tag) {
    return {text.data(),
            fmt::format_to(text.data(), FMT_COMPILE("GET /{}/{} HTTP/1.1\r\nHost: unpark\r\n\r\n"),
                           reply_size, tag)};
}

std::string_view http_reply_head(HttpText text, std::uint32_t reply_size) {
    return {text.data(),
            fmt::format_to(
                text.data(),
                FMT_COMPILE("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n\r\n"),
                reply_size)};
}

}  // namespace harness::wire
