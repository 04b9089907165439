// The server's side of each protocol, without I/O.

#include <gtest/gtest.h>

#include "harness/tests/script.hpp"
#include "harness/workloads/session/session.hpp"

namespace harness::testing {
namespace {

using namespace std::chrono_literals;

/// Feeds a session `piece` bytes at a time, and takes its output in short writes.
std::string converse(Session& session, std::string_view input, std::size_t piece) {
    std::string replies;
    for (std::size_t start = 0; start < input.size() && !session.finished(); start += piece) {
        session.received(input.substr(start, piece));
        for (auto bytes = session.output(); !bytes.empty(); bytes = session.output()) {
            EXPECT_LE(bytes.size(), buffer_bytes);
            replies += bytes = bytes.substr(0, 40'000);
            session.sent(bytes.size());
        }
    }
    return replies;
}

TEST(Session, AnswersTheSameHoweverTheInputIsCut) {
    for (const auto& [workload, script] : {std::pair{"rpc", rpc_script()}, {"http", http_script()}}) {
        for (const std::size_t piece : {1, 2, 3, 7, 41, 8191, 8192, 65'536}) {
            Session session(Service::of(workload, {}));
            EXPECT_TRUE(converse(session, script.requests, piece) == script.replies) << workload << piece;
            EXPECT_FALSE(session.finished());
        }
    }
}

TEST(Session, RpcAnswersWhatCameBeforeABadFrameAndEnds) {
    constexpr std::uint32_t too_large = wire::max_payload_bytes + 1;
    const Script good = Script().rpc(5, 1, 5);
    for (const auto& bad : {wire::RequestHeader{too_large, 0, 0, 0},
                            {0, 0, too_large, 0},
                            {0, 0, 0, 1'000'000'001},
                            {4, 0, 0, 0}}) {
        Session session(Service::of("rpc", {}));
        const std::string input = good.requests + std::string(wire::bytes_of(bad)) + "????" + good.requests;
        EXPECT_EQ(converse(session, input, input.size()), good.replies);
        EXPECT_TRUE(session.finished());
    }
}

TEST(Session, RpcBurnsTheServiceTimeAndDoesNotHoldSlowRepliesBack) {
    const std::string request(wire::bytes_of(wire::RequestHeader{0, 0, 0, 2'000'000}));
    const std::string two = request + request;
    Session session(Service::of("rpc", {}));
    session.received(two);
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(session.output().size(), sizeof(wire::ReplyHeader));
    EXPECT_GE(std::chrono::steady_clock::now() - start, 2ms);
}

TEST(Session, HttpLimitsARequestExactlyHoweverItIsCut) {
    for (const std::size_t piece : {1, 5000, 65'536}) {
        for (const auto& [excess, status] : {std::pair{0, "200"}, {1, "431"}}) {
            std::string request = "GET / HTTP/1.1\r\nX: ";
            request.resize(HttpProtocol::max_request_bytes - 4 + excess, 'x');
            Session session(Service::of("http", {}));
            EXPECT_EQ(converse(session, request + "\r\n\r\n", piece).substr(9, 3), status) << piece;
        }
    }
}

}  // namespace
}  // namespace harness::testing
