#include "harness/workloads/session/rpc.hpp"

#include <bit>

#include "harness/workloads/wire/pattern.hpp"

namespace harness {
namespace {

constexpr Reply hang_up{.last = true};

std::string_view take(std::string_view& input, std::size_t at_most) {
    const std::string_view front = input.substr(0, at_most);
    input.remove_prefix(front.size());
    return front;
}

bool within_limits(const wire::RequestHeader& request) {
    return request.size <= wire::max_payload_bytes && request.reply_size <= wire::max_payload_bytes &&
           request.service_time_ns <= wire::max_service_time.count();
}

}  // namespace

std::optional<Reply> RpcProtocol::next(std::string_view& input, HeadSpace head) {
    const std::string_view part = take(input, header_.size() - header_bytes_);
    header_bytes_ += part.copy(header_.data() + header_bytes_, part.size());
    if (header_bytes_ < header_.size()) return std::nullopt;
    const auto request = std::bit_cast<wire::RequestHeader>(header_);
    if (!within_limits(request)) return hang_up;

    const std::string_view payload = take(input, request.size - payload_bytes_);
    if (!wire::matches_pattern(std::uint64_t{request.tag} + payload_bytes_, payload)) return hang_up;
    payload_bytes_ += payload.size();
    if (payload_bytes_ < request.size) return std::nullopt;

    header_bytes_ = payload_bytes_ = 0;
    const wire::ReplyHeader reply{.size = request.reply_size, .tag = request.tag};
    return Reply{.head_bytes = wire::bytes_of(reply).copy(head.data(), head.size()),
                 .size = reply.size,
                 .tag = reply.tag,
                 .service_time = std::chrono::nanoseconds(request.service_time_ns.value())};
}

}  // namespace harness
