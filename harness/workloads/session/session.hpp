#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "harness/plan/params.hpp"
#include "harness/workloads/session/buffer.hpp"
#include "harness/workloads/session/exchange.hpp"

namespace harness {

/// What a server speaks.
struct Service {
    enum class Protocol : std::uint8_t { echo, rpc, http };

    /// Throws unless `workload` is a network workload.
    static Service of(std::string_view workload, const Params& params);

    Protocol protocol = Protocol::echo;
    std::uint32_t reply_size = 0;  ///< For HTTP targets that name none.
};

/// The server's side of one connection, without the I/O. Every server runs the same loop:
///
///     until finished(): read; received(bytes); while output() is not empty: write it; sent(count)
///
/// Nothing is read while output is owed, and a reply is made a buffer at a time, so a connection holds at
/// most two buffers beside the one that was read into, whatever the peer sends or leaves unread. Between
/// requests it holds nothing, so what an idle connection takes is the back end's own memory.
class Session {
public:
    explicit Session(Service service) : reply_size_(service.reply_size), protocol_(service.protocol) {}

    /// Only while output() is empty. `bytes` must stay valid until it is empty again.
    void received(std::string_view bytes);

    /// What to write next. Empty once all that was received is answered.
    std::string_view output() {
        if (!exchange_) return {};
        const std::string_view bytes = exchange_->output();
        if (bytes.empty()) rest();
        return bytes;
    }

    void sent(std::size_t count) { exchange_->sent(count); }

    /// With output() empty: the connection is to be closed.
    [[nodiscard]] bool finished() const { return finished_; }

private:
    void rest();

    std::unique_ptr<Exchange> exchange_;
    std::uint32_t reply_size_;
    Service::Protocol protocol_;
    bool finished_ = false;
};

}  // namespace harness
