#include "harness/load/reply_checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "harness/load/message.hpp"

namespace harness::load {
namespace {

class ExactChecker final : public ReplyChecker {
public:
    explicit ExactChecker(Protocol protocol) : protocol_(protocol) {}

    Progress take(std::string_view& bytes, Request& request) override {
        if (expected_.done()) expected_ = Message::reply(protocol_, request);
        while (!expected_.done()) {
            if (bytes.empty()) return Progress::incomplete;
            const std::string_view piece = expected_.piece().substr(0, bytes.size());
            if (!bytes.starts_with(piece)) reject(piece, bytes);
            expected_.advance(piece.size());
            bytes.remove_prefix(piece.size());
        }
        return Progress::complete;
    }

private:
    [[noreturn]] void reject(std::string_view piece, std::string_view bytes) const {
        const auto [wanted, found] = std::ranges::mismatch(piece, bytes);
        throw std::runtime_error(
            fmt::format("wrong reply: byte {} of {}, in the {}, is {:#04x} and should be {:#04x}",
                        expected_.offset() + static_cast<std::size_t>(wanted - piece.begin()),
                        expected_.size(), expected_.in_head() ? "header" : "payload",
                        static_cast<unsigned char>(*found), static_cast<unsigned char>(*wanted)));
    }

    Protocol protocol_;
    Message expected_;
};

}  // namespace

std::unique_ptr<ReplyChecker> make_exact_checker(Protocol protocol) {
    return std::make_unique<ExactChecker>(protocol);
}

}  // namespace harness::load
