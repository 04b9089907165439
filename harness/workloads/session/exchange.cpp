#include "harness/workloads/session/exchange.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "harness/workloads/wire/pattern.hpp"

namespace harness {
namespace {

/// Replies share a write until they have cost this much, so a slow pipeline shows progress.
constexpr std::chrono::milliseconds max_service_per_write{1};

void spin_for(std::chrono::nanoseconds time) {
    if (time.count() == 0) return;
    const auto end = std::chrono::steady_clock::now() + time;
    while (std::chrono::steady_clock::now() < end) {
    }
}

}  // namespace

void Exchange::refill() {
    if (auto* rpc = std::get_if<RpcProtocol>(&protocol_)) {
        output_ = gather_replies(*rpc);
    } else if (auto* http = std::get_if<HttpProtocol>(&protocol_)) {
        output_ = gather_replies(*http);
    } else {
        output_ = std::exchange(input_, {});
    }
    if (output_.empty()) replies_.release();
}

template <class Protocol>
std::string_view Exchange::gather_replies(Protocol& protocol) {
    // The middle of a large reply is written straight from the pattern.
    if (payload_owed_ >= wire::max_pattern_piece) return take_payload(wire::max_pattern_piece);

    const std::span<char> buffer = replies_.space();
    std::span<char> room = buffer;
    for (std::chrono::nanoseconds service{};;) {
        if (payload_owed_ > 0) room = room.subspan(take_payload(room.size()).copy(room.data(), room.size()));
        const bool full = room.size() < HeadSpace::extent || service >= max_service_per_write;
        if (full || payload_owed_ > 0 || finished_ || input_.empty()) break;

        const std::optional<Reply> reply = protocol.next(input_, room.first<HeadSpace::extent>());
        in_request_ = !reply;
        if (!reply) break;
        spin_for(reply->service_time);
        service += reply->service_time;
        room = room.subspan(reply->head_bytes);
        payload_position_ = reply->tag % wire::pattern_period;
        payload_owed_ = reply->size;
        finished_ = reply->last;
    }
    return {buffer.data(), buffer.size() - room.size()};
}

std::string_view Exchange::take_payload(std::size_t at_most) {
    const auto piece = wire::pattern_piece(payload_position_, std::min<std::size_t>(payload_owed_, at_most));
    payload_position_ += piece.size();
    payload_owed_ -= piece.size();
    return piece;
}

}  // namespace harness
