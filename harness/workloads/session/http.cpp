#include "harness/workloads/session/http.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <charconv>

#include "harness/workloads/wire/http_parser.hpp"
#include "harness/workloads/wire/pattern.hpp"

namespace harness {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;

constexpr std::string_view end_of_request = "\r\n\r\n";
constexpr int http_1_1 = 11;

/// Keeps the request line. Beast itself reads the fields that decide framing and keep-alive.
class RequestParser final : public wire::HttpParser<true> {
public:
    http::verb method = http::verb::unknown;
    std::string_view target;
    int version = 0;

private:
    void on_request_impl(http::verb verb, Text, Text path, int number, error_code&) override {
        method = verb;
        target = {path.data(), path.size()};
        version = number;
    }
};

Reply last_reply(HeadSpace head, std::string_view status, std::string_view field, std::uint32_t size) {
    const char* end = fmt::format_to(
        head.data(), FMT_COMPILE("HTTP/1.1 {}\r\n{}Content-Length: {}\r\nConnection: close\r\n\r\n"), status,
        field, size);
    return {.head_bytes = static_cast<std::size_t>(end - head.data()), .size = size, .last = true};
}

Reply refuse(HeadSpace head, std::string_view status, std::string_view field = "") {
    return last_reply(head, status, field, 0);
}

/// Takes a slash and a number from the front of `path`.
std::optional<std::uint32_t> take_number(std::string_view& path) {
    if (!path.starts_with('/')) return std::nullopt;
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(path.data() + 1, path.data() + path.size(), number);
    if (error != std::errc{}) return std::nullopt;
    path.remove_prefix(static_cast<std::size_t>(end - path.data()));
    return number;
}

Reply answer(const RequestParser& request, std::uint32_t default_size, HeadSpace head) {
    if (request.method != http::verb::get && request.method != http::verb::head) {
        return refuse(head, "405 Method Not Allowed", "Allow: GET, HEAD\r\n");
    }
    if (!request.is_done()) return refuse(head, "400 Bad Request");  // A body follows.

    std::string_view path = request.target;
    const auto named_size = take_number(path);
    const auto tag = take_number(path);
    const bool named = named_size && tag && path.empty();
    const std::uint32_t size = named ? *named_size : default_size;
    if (size > wire::max_payload_bytes) return refuse(head, "400 Bad Request");

    Reply reply = request.version == http_1_1 && request.keep_alive()
                      ? Reply{.head_bytes = wire::http_reply_head(head, size).size(), .size = size}
                      : last_reply(head, "200 OK", "Content-Type: text/plain\r\n", size);
    if (named) reply.tag = *tag;
    if (request.method == http::verb::head) reply.size = 0;
    return reply;
}

}  // namespace

std::optional<Reply> HttpProtocol::next(std::string_view& input, HeadSpace head) {
    if (partial_bytes_ == 0) {
        if (auto reply = parse(input, head)) return reply;
    }
    return continue_request(input, head);
}

/// Takes a whole request from the front of `text`, or nothing.
std::optional<Reply> HttpProtocol::parse(std::string_view& text, HeadSpace head) const {
    RequestParser request;
    request.header_limit(2 * max_request_bytes);  // Beast's versions count differently, so ours decides.
    error_code error;
    const std::size_t used = request.put(boost::asio::buffer(text.substr(0, max_request_bytes)), error);
    if (error == http::error::need_more) {
        if (text.size() < max_request_bytes) return std::nullopt;
        return refuse(head, "431 Request Header Fields Too Large");
    }
    if (error) return refuse(head, "400 Bad Request");
    text.remove_prefix(used);
    return answer(request, default_size_, head);
}

std::optional<Reply> HttpProtocol::continue_request(std::string_view& input, HeadSpace head) {
    char* const start = partial_.space().data();
    const std::size_t held = partial_bytes_;
    const std::size_t added = input.copy(start + held, max_request_bytes - held);
    std::string_view text(start, held + added);

    // Parsing only once the end is there keeps the work linear when a request comes a byte at a time.
    const std::size_t unsearched = held - std::min(held, end_of_request.size() - 1);
    const bool ready =
        text.size() == max_request_bytes || text.find(end_of_request, unsearched) != std::string_view::npos;
    const std::optional<Reply> reply = ready ? parse(text, head) : std::nullopt;
    if (!reply) {
        partial_bytes_ += added;
        input = {};
        return std::nullopt;
    }
    if (!reply->last) input.remove_prefix(added - text.size());
    partial_bytes_ = 0;
    partial_.release();
    return reply;
}

}  // namespace harness
