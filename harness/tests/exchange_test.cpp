// The generator's side of each protocol, without I/O.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <string>
#include <vector>

#include "harness/load/datagram_exchange.hpp"
#include "harness/load/stream_exchange.hpp"
#include "harness/tests/script.hpp"

namespace harness::load {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using testing::pattern;
using ::testing::ThrowsMessage;

auto fails_with(const std::string& text) { return ThrowsMessage<std::runtime_error>(HasSubstr(text)); }

template <class Number>
Number any_below(Number low, Number end) {
    return *rc::gen::resize(100, rc::gen::inRange(low, end));
}

// The wire formats, written from docs/workloads.md and not with the generator's code.

std::string big_endian(std::initializer_list<std::uint32_t> numbers) {
    std::string text;
    for (const std::uint32_t number : numbers) {
        for (const unsigned shift : {24U, 16U, 8U, 0U}) text += static_cast<char>(number >> shift);
    }
    return text;
}

std::string request_text(Protocol protocol, const Request& request) {
    if (protocol == Protocol::http) {
        return "GET /" + std::to_string(request.reply_size) + "/" + std::to_string(request.tag) +
               " HTTP/1.1\r\nHost: unpark\r\n\r\n";
    }
    const auto head = big_endian({request.size, request.tag, request.reply_size, request.service_time_ns});
    return (protocol == Protocol::echo ? "" : head) + pattern(request.tag, request.size);
}

std::string reply_text(Protocol protocol, const Request& request) {
    std::string head = protocol == Protocol::echo ? "" : big_endian({request.reply_size, request.tag});
    if (protocol == Protocol::http) {
        head = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: " +
               std::to_string(request.reply_size) + "\r\n\r\n";
    }
    return head + pattern(request.tag, request.reply_size);
}

std::string all_writes(StreamExchange& exchange) {
    std::string text;
    for (auto pieces = exchange.next_write(); !pieces.empty(); pieces = exchange.next_write()) {
        for (const auto piece : pieces)
            text.append(reinterpret_cast<const char*>(piece.data()), piece.size());
    }
    return text;
}

/// Gives `bytes` to the exchange in pieces of at most `largest_piece`.
std::vector<Reply> feed(StreamExchange& exchange, std::string_view bytes,
                        std::uint32_t largest_piece = 1000) {
    Random random(largest_piece);
    std::vector<Reply> replies;
    while (!bytes.empty()) {
        std::string_view piece = bytes.substr(0, 1 + random.below(largest_piece));
        bytes.remove_prefix(piece.size());
        while (!piece.empty()) {
            if (const auto reply = exchange.take(piece)) replies.push_back(*reply);
        }
    }
    return replies;
}

/// Random requests of a random protocol, in flight on one exchange.
struct Conversation {
    static constexpr std::size_t pipeline = 8;

    Conversation() {
        Params params;
        params.size = {{any_below<std::size_t>(1, 100), 5}, {any_below<std::size_t>(1, 200'000), 1}};
        params.reply_size = {{any_below<std::size_t>(0, 100), 5}, {any_below<std::size_t>(1, 200'000), 1}};
        params.service_time = {.shape = ServiceTime::Shape::exponential, .time = 5us};
        RequestMaker maker(protocol, params, *rc::gen::arbitrary<std::uint64_t>());
        for (auto left = any_below<std::size_t>(1, pipeline + 1); left > 0; --left) {
            const Request request = maker.make({});
            exchange.add(request);
            tags.push_back(request.tag);
            requests += request_text(protocol, request);
            replies += reply_text(protocol, request);
        }
        written = all_writes(exchange);
    }

    Protocol protocol = *rc::gen::element(Protocol::echo, Protocol::rpc, Protocol::stream, Protocol::http);
    ForeignSite site{""};
    StreamExchange exchange{protocol, pipeline, site};
    std::vector<std::uint32_t> tags;
    std::string requests;
    std::string replies;
    std::string written;
    std::uint32_t largest_piece = *rc::gen::element(3U, 100U, 1'000'000U);
};

RC_GTEST_PROP(StreamExchange, WritesTheWireFormatAndFindsEveryReplyHoweverItIsCut, ()) {
    Conversation talk;
    RC_ASSERT(talk.written == talk.requests);
    std::vector<std::uint32_t> answered;
    for (const Reply& reply : feed(talk.exchange, talk.replies, talk.largest_piece)) {
        answered.push_back(reply.request.tag);
    }
    RC_ASSERT(answered == talk.tags);
    RC_ASSERT(talk.exchange.in_flight() == 0U);
}

RC_GTEST_PROP(StreamExchange, RejectsAnyFlippedBit, ()) {
    Conversation talk;
    talk.replies[any_below<std::size_t>(0, talk.replies.size())] ^= static_cast<char>(1 << any_below(0, 8));
    RC_ASSERT_THROWS_AS(feed(talk.exchange, talk.replies, talk.largest_piece), std::runtime_error);
}

RC_GTEST_PROP(StreamExchange, RejectsAByteTooManyAndWaitsForAByteTooFew, ()) {
    Conversation talk;
    const std::string_view replies = talk.replies;
    feed(talk.exchange, replies.substr(0, replies.size() - 1), talk.largest_piece);
    RC_ASSERT(talk.exchange.in_flight() == 1U);
    RC_ASSERT(!talk.exchange.take_end());
    RC_ASSERT_THROWS_AS(feed(talk.exchange, std::string(2, replies.back())), std::runtime_error);
}

class ForeignHttp : public ::testing::Test {
protected:
    std::vector<Reply> answer(std::size_t requests, std::string_view text,
                              std::uint32_t largest_piece = 1000) {
        for (std::size_t index = 0; index < requests; ++index) exchange.add({});
        all_writes(exchange);
        return feed(exchange, text, largest_piece);
    }

    static constexpr std::string_view hello = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello";
    ForeignSite site{"example:80"};
    StreamExchange exchange{Protocol::foreign_http, 8, site};
};

RC_GTEST_FIXTURE_PROP(ForeignHttp, FindsEveryReplyHoweverItIsFramedAndCut, ()) {
    const std::string plain(hello);
    const auto framing = rc::gen::elementOf(std::vector<std::string>{
        plain, "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\nExpires: 0\r\n\r\n",
        "HTTP/1.0 200 Fine\r\nConnection: keep-alive\r\ncontent-length:  5\r\n\r\nhello",
        "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + plain});
    const auto count = any_below<std::size_t>(1, 9);
    std::string text;
    for (std::size_t index = 0; index < count; ++index) text += *framing;

    const std::vector<Reply> replies = answer(count, text, any_below(1U, 200U));
    RC_ASSERT(replies.size() == count);
    for (const Reply& reply : replies) RC_ASSERT(reply.request.reply_size == 5U && !reply.last);
}

TEST_F(ForeignHttp, RejectsAnErrorStatus) {
    EXPECT_THAT([&] { answer(1, "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n"); },
                fails_with("status 503"));
}

TEST_F(ForeignHttp, RejectsWhatIsNotHttp) {
    EXPECT_THAT([&] { answer(1, "GET / HTTP/1.1\r\n\r\n"); }, fails_with("bad HTTP"));
}

TEST_F(ForeignHttp, RejectsAnEndlessHeader) {
    EXPECT_THAT([&] { answer(1, "HTTP/1.1 200 OK\r\nX: " + std::string(100'000, 'x')); },
                fails_with("wrong reply"));
}

TEST_F(ForeignHttp, RejectsABodyThatChanges) {
    answer(1, hello);
    for (const std::string body : {"hell", "hallo", "hello!"}) {
        StreamExchange other(Protocol::foreign_http, 1, site);
        other.add({});
        all_writes(other);
        const auto text =
            "HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
        EXPECT_THAT([&] { feed(other, text); }, fails_with("must be constant")) << body;
    }
}

TEST_F(ForeignHttp, AsksAgainForWhatAClosingServerLeftUnanswered) {
    const auto replies = answer(2, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    ASSERT_EQ(replies.size(), 1);
    EXPECT_TRUE(replies[0].last);
    exchange.restart();
    EXPECT_EQ(all_writes(exchange), "GET / HTTP/1.1\r\nHost: example:80\r\n\r\n");
}

TEST_F(ForeignHttp, TakesABodyThatEndsWithTheConnection) {
    EXPECT_TRUE(answer(1, "HTTP/1.0 200 OK\r\n\r\nhello").empty());
    const Reply reply = exchange.take_end().value();
    EXPECT_EQ(reply.request.reply_size, 5);
    EXPECT_TRUE(reply.last);
}

TEST(DatagramExchange, MatchesRepliesInAnyOrderAndOnlyOnce) {
    DatagramExchange exchange;
    exchange.add({.started = {}, .tag = 1, .size = 20});
    exchange.add({.started = {}, .tag = 2, .size = 20});
    const std::string_view first = exchange.next_datagram({});
    const std::string_view second = exchange.next_datagram({});
    EXPECT_THAT([&] { exchange.take(first.substr(0, 19)); }, fails_with("matches no"));
    EXPECT_EQ(exchange.take(second).tag, 2);
    EXPECT_THAT([&] { exchange.take(second); }, fails_with("matches no"));
    EXPECT_EQ(exchange.take(first).tag, 1);
}

TEST(DatagramExchange, AnOverdueRequestFreesItsPlaceAndCanStillBeAnswered) {
    const Clock::time_point start;
    DatagramExchange exchange;
    exchange.add({.started = start, .tag = 1, .size = 20});
    exchange.add({.started = start, .tag = 2, .size = 20});
    const std::string_view late = exchange.next_datagram(start);
    exchange.next_datagram(start);
    exchange.stop_awaiting(start);
    EXPECT_EQ(exchange.in_flight(), 2);
    exchange.stop_awaiting(start + 1s);
    EXPECT_EQ(exchange.in_flight(), 0);
    EXPECT_EQ(exchange.take(late).tag, 1);
    EXPECT_FALSE(exchange.take_lost(start));
    EXPECT_EQ(exchange.take_lost(start + 1s).value().tag, 2);
    EXPECT_FALSE(exchange.take_lost(start + 1s));
}

}  // namespace
}  // namespace harness::load
