#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "harness/load/request.hpp"

namespace harness::load {

/// Finds and checks the replies in one connection's bytes, however those are cut up. A wrong reply is a
/// std::runtime_error that says what is wrong with it.
class ReplyChecker {
public:
    enum class Progress : std::uint8_t {
        incomplete,
        complete,
        last,  ///< Complete, and the server has said that it closes the connection.
    };

    virtual ~ReplyChecker() = default;

    /// Takes from `bytes` what belongs to the reply to `request`: all of them, unless the reply ends there.
    /// Sets Request::reply_size where only the reply can tell.
    virtual Progress take(std::string_view& bytes, Request& request) = 0;

    /// The server has closed the connection. That completes a reply only in a protocol that says so.
    virtual Progress take_end(Request& /*request*/) { return Progress::incomplete; }
};

/// For our own protocols, where every byte of a reply is known in advance.
std::unique_ptr<ReplyChecker> make_exact_checker(Protocol protocol);

}  // namespace harness::load
