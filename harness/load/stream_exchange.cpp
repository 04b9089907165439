#include "harness/load/stream_exchange.hpp"

#include <fmt/format.h>

#include <cassert>
#include <stdexcept>

namespace harness::load {
namespace {

/// A write is small messages copied together, then perhaps the pieces of one payload from where they lie.
constexpr std::size_t batch_bytes = std::size_t{64} << 10U;
constexpr std::size_t smallest_uncopied_bytes = std::size_t{16} << 10U;
constexpr std::size_t most_pieces = 8;

}  // namespace

StreamExchange::StreamExchange(Protocol protocol, std::size_t pipeline, ForeignSite& site)
    : protocol_(protocol),
      site_(site),
      checker_(protocol == Protocol::foreign_http ? make_foreign_http_checker(site)
                                                  : make_exact_checker(protocol)),
      requests_(pipeline) {}

void StreamExchange::add(const Request& request) {
    assert(!requests_.full());
    requests_.push_back(request);
}

StreamExchange::Pieces StreamExchange::next_write() {
    const auto is_large = [&] { return writing_.piece().size() >= smallest_uncopied_bytes; };
    batch_.clear();
    pieces_.clear();
    if (protocol_ == Protocol::foreign_http) {
        for (; begun_ < requests_.size(); ++begun_) batch_ += site_.request();
    }
    while (batch_.size() < batch_bytes && has_unwritten_bytes() && !is_large()) batch_ += take_piece();
    if (!batch_.empty()) pieces_.push_back(std::as_bytes(std::span(batch_)));
    while (pieces_.size() < most_pieces && !writing_.done() && !writing_.in_head()) {
        const std::string_view piece = take_piece();
        pieces_.push_back(std::as_bytes(std::span(piece)));
    }
    return pieces_;
}

std::string_view StreamExchange::take_piece() {
    const std::string_view piece = writing_.piece();
    writing_.advance(piece.size());
    return piece;
}

bool StreamExchange::has_unwritten_bytes() {
    if (!writing_.done()) return true;
    if (begun_ == requests_.size()) return false;
    writing_ = Message::request(protocol_, requests_[begun_++]);
    return true;
}

std::optional<Reply> StreamExchange::take(std::string_view& bytes) {
    if (begun_ == 0) {
        throw std::runtime_error(fmt::format("wrong reply: {} bytes that nothing asked for", bytes.size()));
    }
    return settle(checker_->take(bytes, requests_.front()));
}

std::optional<Reply> StreamExchange::take_end() {
    return begun_ == 0 ? std::nullopt : settle(checker_->take_end(requests_.front()));
}

std::optional<Reply> StreamExchange::settle(ReplyChecker::Progress progress) {
    if (progress == ReplyChecker::Progress::incomplete) return std::nullopt;
    const Reply reply{requests_.front(), progress == ReplyChecker::Progress::last};
    requests_.pop_front();
    --begun_;
    return reply;
}

void StreamExchange::restart() {
    begun_ = 0;
    writing_ = {};
}

}  // namespace harness::load
