#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(BufferedReading);

Task<> write_in_pieces(Stream stream, std::string text, std::size_t piece) {
    for (std::size_t at = 0; at < text.size(); at += piece) {
        auto sent = co_await stream.write_all(std::string_view(text).substr(at, piece));
        if (!sent) co_return;
        co_await yield();
    }
}

/// A stream that gives `text` and then ends.
Stream stream_of(std::string text, std::size_t piece) {
    auto [near, far] = Stream::pair().value();
    spawn(write_in_pieces(std::move(far), std::move(text), piece));
    return std::move(near);
}

TASK_TEST(BufferedReading, HowTheBytesArriveMakesNoDifference) {
    for (std::size_t piece = 1; piece < 40; piece += 3) {
        Stream stream = stream_of("head\r\n\r\r\n\r\nbodyone\r\ntwo\n\nrest", piece);
        BufferedReader reader(stream);
        auto head = co_await reader.read_until("\r\n\r\n", 11);
        EXPECT_EQ(head.value(), "head\r\n\r\r\n\r\n");
        std::string body(4, ' ');
        auto filled = co_await reader.read_exact(bytes_of(body));
        EXPECT_TRUE(filled);
        EXPECT_EQ(body, "body");
        std::string lines;
        for (int i = 0; i < 3; ++i) {
            auto line = co_await reader.read_line(5);
            lines += line.value() + '|';
        }
        EXPECT_EQ(lines, "one|two||");
        auto unfinished = co_await reader.read_line(5);
        EXPECT_EQ(unfinished.error(), Errc::end_of_stream);
        std::array<std::byte, 8> rest{};
        auto count = co_await reader.read(rest);
        EXPECT_EQ(count.value(), 4);
        count = co_await reader.read(rest);
        EXPECT_EQ(count.value(), 0);
    }
}

TASK_TEST(BufferedReading, ALongLineIsRefusedWithoutReadingItAllOrLosingIt) {
    const std::string line = std::string(1 << 20, 'x') + '\n';
    Stream stream = stream_of(line, line.size());
    BufferedReader reader(stream);
    auto refused = co_await reader.read_line(100);
    EXPECT_EQ(refused.error(), Errc::too_long);
    EXPECT_LT(reader.buffered().size(), 100 + Buffer::capacity);
    refused = co_await reader.read_line(line.size() - 1);
    EXPECT_EQ(refused.error(), Errc::too_long);
    auto whole = co_await reader.read_until("\n", line.size());
    EXPECT_TRUE(whole.value() == line);
}

TASK_TEST(BufferedReading, ReadsThatRaceATimeoutLeaveNoGapAndNoRepeat) {
    std::string text;
    for (int number = 1000; number < 1100; ++number) text += std::to_string(number) + "\nabc";
    Stream stream = stream_of(text, 3);
    BufferedReader reader(stream);
    std::string seen;
    std::string word(3, ' ');
    for (bool wants_line = true; seen.size() < text.size();) {
        if (wants_line) {
            auto line = co_await timeout(0s, reader.read_until("\n", 5));
            if (line.error() == std::errc::timed_out) continue;
            seen += line.value();
        } else {
            auto filled = co_await timeout(0s, reader.read_exact(bytes_of(word)));
            if (filled.error() == std::errc::timed_out) continue;
            seen += word;
        }
        wants_line = !wants_line;
    }
    EXPECT_EQ(seen, text);
}

TASK_TEST(BufferedReading, ASecondReadAtOnceIsRefused) {
    auto ends = Stream::pair().value();
    BufferedReader reader(ends.first);
    auto first = spawn_local(reader.read_line(10));
    co_await settle();
    auto second = co_await reader.read_line(10);
    EXPECT_EQ(second.error(), Errc::read_in_progress);
    co_await ends.second.write_all("line\n");
    auto line = co_await first;
    EXPECT_EQ(line.value(), "line");
}

}  // namespace
}  // namespace unpark::testing
