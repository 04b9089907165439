#include "harness/load/message.hpp"

#include "harness/workloads/wire/frame.hpp"
#include "harness/workloads/wire/pattern.hpp"

namespace harness::load {

Message Message::request(Protocol protocol, const Request& request) {
    Message message(request.tag, request.size);
    if (protocol == Protocol::http) {
        message.head_size_ = wire::http_request(message.head_, request.reply_size, request.tag).size();
    } else if (protocol != Protocol::echo) {
        message.set_head(wire::bytes_of(
            wire::RequestHeader{request.size, request.tag, request.reply_size, request.service_time_ns}));
    }
    return message;
}

Message Message::reply(Protocol protocol, const Request& request) {
    Message message(request.tag, request.reply_size);
    if (protocol == Protocol::http) {
        message.head_size_ = wire::http_reply_head(message.head_, request.reply_size).size();
    } else if (protocol != Protocol::echo) {
        message.set_head(wire::bytes_of(wire::ReplyHeader{request.reply_size, request.tag}));
    }
    return message;
}

std::string_view Message::piece() const {
    if (in_head()) return std::string_view(head_.data(), head_size_).substr(offset_);
    return wire::pattern_piece(std::uint64_t{tag_} + (offset_ - head_size_), size() - offset_);
}

}  // namespace harness::load
