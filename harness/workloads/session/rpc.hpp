#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "harness/workloads/session/reply.hpp"
#include "harness/workloads/wire/frame.hpp"

namespace harness {

/// Reads the frames of `rpc` and `stream`. A payload is checked as it passes, and never stored.
class RpcProtocol {
public:
    /// Takes one request from the front of `input`. Without a whole one, takes everything and returns none.
    std::optional<Reply> next(std::string_view& input, HeadSpace head);

private:
    std::array<char, sizeof(wire::RequestHeader)> header_{};
    std::uint32_t header_bytes_ = 0;
    std::uint32_t payload_bytes_ = 0;
};

}  // namespace harness
