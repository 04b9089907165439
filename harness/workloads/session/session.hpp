#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <variant>

#include "harness/plan/params.hpp"
#include "harness/workloads/session/buffer.hpp"
#include "harness/workloads/session/http.hpp"
#include "harness/workloads/session/rpc.hpp"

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
/// most two buffers beside the one that was read into, whatever the peer sends or leaves unread.
class Session {
public:
    explicit Session(Service service);

    /// Only while output() is empty. `bytes` must stay valid until it is empty again.
    void received(std::string_view bytes) { input_ = bytes; }

    /// What to write next. Empty once all that was received is answered.
    std::string_view output() {
        if (output_.empty()) refill();
        return output_;
    }

    void sent(std::size_t count) { output_.remove_prefix(count); }

    /// With output() empty: the connection is to be closed.
    [[nodiscard]] bool finished() const { return finished_; }

private:
    void refill();
    template <class Protocol>
    std::string_view gather_replies(Protocol& protocol);
    std::string_view take_payload(std::size_t at_most);

    std::string_view input_;
    std::string_view output_;
    Buffer replies_;
    std::variant<std::monostate, RpcProtocol, HttpProtocol> protocol_;  ///< Echo has no state.
    std::uint32_t payload_position_ = 0;
    std::uint32_t payload_owed_ = 0;
    bool finished_ = false;
};

}  // namespace harness
