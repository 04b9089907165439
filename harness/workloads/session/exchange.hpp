#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <variant>

#include "harness/workloads/session/buffer.hpp"
#include "harness/workloads/session/http.hpp"
#include "harness/workloads/session/rpc.hpp"

namespace harness {

/// The requests that a Session has begun to read, and the replies that it owes.
class Exchange {
public:
    /// Only when it is new or at rest.
    template <class Protocol>
    void speak(auto... settings) {
        protocol_.emplace<Protocol>(settings...);
    }

    void received(std::string_view bytes) { input_ = bytes; }
    std::string_view output() {
        if (output_.empty()) refill();
        return output_;
    }
    void sent(std::size_t count) { output_.remove_prefix(count); }

    /// Each with output() empty.
    [[nodiscard]] bool finished() const { return finished_; }
    [[nodiscard]] bool is_at_rest() const { return !finished_ && !in_request_; }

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
    bool in_request_ = false;  ///< The protocol holds a part of one.
    bool finished_ = false;
};

}  // namespace harness
