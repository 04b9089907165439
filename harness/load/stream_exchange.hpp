#pragma once

#include <boost/circular_buffer.hpp>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/load/foreign_http.hpp"
#include "harness/load/message.hpp"
#include "harness/load/reply_checker.hpp"
#include "harness/load/request.hpp"

namespace harness::load {

struct Reply {
    Request request;
    bool last = false;  ///< The server closes the connection after it.
};

/// The requests in flight on one byte stream, without I/O: it gives the bytes to write, and checks the bytes
/// that were read against them, in order. A wrong reply is a std::runtime_error.
class StreamExchange {
public:
    using Pieces = std::span<const std::span<const std::byte>>;

    /// `site` is used by Protocol::foreign_http only, and must outlive the exchange.
    StreamExchange(Protocol protocol, std::size_t pipeline, ForeignSite& site);

    /// At most `pipeline` may be in flight.
    void add(const Request& request);
    [[nodiscard]] std::size_t in_flight() const { return requests_.size(); }

    /// The next bytes to write, valid until the next call; empty when there are none.
    Pieces next_write();

    /// Takes `bytes` up to the end of the next reply, and returns that reply if it ends there.
    std::optional<Reply> take(std::string_view& bytes);
    /// The reply, if any, that the end of the stream completes.
    std::optional<Reply> take_end();

    /// For a new connection: every unanswered request is written again.
    void restart();

private:
    bool has_unwritten_bytes();
    std::string_view take_piece();
    std::optional<Reply> settle(ReplyChecker::Progress progress);

    Protocol protocol_;
    const ForeignSite& site_;
    std::unique_ptr<ReplyChecker> checker_;
    boost::circular_buffer<Request> requests_;
    std::size_t begun_ = 0;  ///< How many of `requests_` next_write() has reached.
    Message writing_;
    std::string batch_;
    std::vector<std::span<const std::byte>> pieces_;
};

}  // namespace harness::load
