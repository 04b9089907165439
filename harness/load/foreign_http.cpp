#include "harness/load/foreign_http.hpp"

#include <fmt/format.h>

#include <optional>
#include <stdexcept>

#include "harness/workloads/wire/http_parser.hpp"
#include "harness/workloads/wire/pattern.hpp"

namespace harness::load {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;

/// For a reply's header, and for a chunk's header or trailer.
constexpr std::uint32_t max_header_bytes = 64 << 10;

[[noreturn]] void reject(std::string_view fault) {
    throw std::runtime_error(fmt::format("wrong reply: {}", fault));
}

[[noreturn]] void reject_body() { reject("its body differs from an earlier reply's, and must be constant"); }

/// One reply. It stores nothing: the body is compared as it passes.
class ReplyParser final : public wire::HttpParser<false> {
public:
    explicit ReplyParser(ForeignSite& site) : site_(site) {
        eager(true);
        header_limit(max_header_bytes);
        body_limit(wire::max_payload_bytes);
    }

    /// A reply such as "103 Early Hints", which the real one follows.
    [[nodiscard]] bool interim() const { return status_ / 100 == 1; }
    [[nodiscard]] std::size_t body_size() const { return body_size_; }

private:
    void on_response_impl(int status, Text /*reason*/, int /*version*/, error_code& /*error*/) override {
        status_ = status;
        if (!interim() && status / 100 != 2) reject(fmt::format("HTTP status {} for GET /", status));
    }
    std::size_t on_body_impl(Text bytes, error_code& /*error*/) override {
        site_.check_body(body_size_, {bytes.data(), bytes.size()});
        body_size_ += bytes.size();
        return bytes.size();
    }
    std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text bytes, error_code& error) override {
        return on_body_impl(bytes, error);
    }

    ForeignSite& site_;
    int status_ = 0;
    std::size_t body_size_ = 0;
};

class ForeignHttpChecker final : public ReplyChecker {
public:
    explicit ForeignHttpChecker(ForeignSite& site) : site_(site), parser_(std::in_place, site) {}

    Progress take(std::string_view& bytes, Request& request) override {
        while (!bytes.empty()) {
            bytes.remove_prefix(held_.empty() ? parse_fresh(bytes) : parse_after_held(bytes));
            if (!parser_->is_done()) continue;
            if (!parser_->interim()) return finish(request);
            parser_.emplace(site_);
        }
        return Progress::incomplete;
    }

    Progress take_end(Request& request) override {
        const bool ends_with_connection = parser_->is_header_done() && parser_->need_eof();
        return ends_with_connection ? finish(request) : Progress::incomplete;
    }

private:
    /// Beast takes a header only whole, so a part of one is held until the rest comes. Returns the bytes
    /// taken.
    std::size_t parse_fresh(std::string_view bytes) {
        const std::size_t used = parse(bytes);
        if (parser_->is_done()) return used;
        held_ = bytes.substr(used);
        return bytes.size();
    }

    std::size_t parse_after_held(std::string_view bytes) {
        const std::size_t held_before = held_.size();
        held_ += bytes;
        const std::size_t used = parse(held_);
        if (parser_->is_done()) {
            held_.clear();
            return used - held_before;
        }
        held_.erase(0, used);
        if (held_.size() > max_header_bytes) reject("a header is longer than 64 KiB");
        return bytes.size();
    }

    std::size_t parse(std::string_view bytes) {
        std::size_t used = 0;
        error_code error;
        while (!error && used < bytes.size() && !parser_->is_done()) {
            used += parser_->put(boost::asio::const_buffer(bytes.data(), bytes.size()) + used, error);
        }
        if (error && error != http::error::need_more) reject(fmt::format("bad HTTP: {}", error.message()));
        return used;
    }

    Progress finish(Request& request) {
        site_.check_body_end(parser_->body_size());
        request.reply_size = static_cast<std::uint32_t>(parser_->body_size());
        const bool keep_alive = parser_->keep_alive();
        parser_.emplace(site_);
        return keep_alive ? Progress::complete : Progress::last;
    }

    ForeignSite& site_;
    std::optional<ReplyParser> parser_;  ///< Beast's parsers are for one message each.
    std::string held_;
};

}  // namespace

ForeignSite::ForeignSite(std::string_view host)
    : request_(fmt::format("GET / HTTP/1.1\r\nHost: {}\r\n\r\n", host)) {}

void ForeignSite::check_body(std::size_t offset, std::string_view bytes) {
    const std::string_view known = std::string_view(body_).substr(offset, bytes.size());
    if (!bytes.starts_with(known)) reject_body();
    if (known.size() == bytes.size()) return;
    if (body_complete_) reject_body();
    body_ += bytes.substr(known.size());
}

void ForeignSite::check_body_end(std::size_t size) {
    if (size != body_.size()) reject_body();
    body_complete_ = true;
}

std::unique_ptr<ReplyChecker> make_foreign_http_checker(ForeignSite& site) {
    return std::make_unique<ForeignHttpChecker>(site);
}

}  // namespace harness::load
