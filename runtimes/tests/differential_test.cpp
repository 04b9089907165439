// Random programs on the two ends of a connection must go the same way on every back end as on `asio`.
// Where a race has two right outcomes, only what both share is written down: the bytes, in order.

#include <rapidcheck.h>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

enum class Action : std::uint8_t {
    write,
    catch_up,
    start_read,
    cancel,
    time_out,
    yield,
    half_close,
    close,
    connect
};

struct Step {
    Action action;
    int end;
    int amount;
};

std::ostream& operator<<(std::ostream& out, const Step& step) {
    constexpr std::array names{"write", "catch_up",   "start_read", "cancel", "time_out",
                               "yield", "half_close", "close",      "connect"};
    return out << names[static_cast<std::size_t>(step.action)] << '(' << step.end << ", " << step.amount
               << ')';
}

using Transcript = std::vector<std::string>;

class Interpreter {
public:
    Task<Transcript> run(const std::vector<Step>& program) {
        co_await spawn_local(yield());  // Pins this task, so that it can share the ends with its readers.
        co_await connect(false);
        for (const Step& step : program) co_await perform(step, ends_[step.end], ends_[1 - step.end]);
        co_await finish();
        co_return transcript_;
    }

private:
    struct End {
        Stream stream;
        std::string sent;
        std::string received;
        std::optional<JoinHandle<>> reader;
        bool has_ended = false;
        bool is_closed = false;
    };

    Task<> perform(Step step, End& end, End& peer) {
        switch (step.action) {
        case Action::write:
            return write(end, peer, step.amount);
        case Action::catch_up:
            return catch_up(end, peer, step.amount);
        case Action::start_read:
            if (!end.reader) end.reader = spawn_local(read_in_a_race(end, step.amount, never));
            return to_task(yield());
        case Action::cancel:
            return stop_reader(end);
        case Action::time_out:
            return end.reader ? stop_reader(end)
                              : read_in_a_race(end, step.amount, now() + step.amount * 10ns);
        case Action::half_close:
            if (!std::exchange(end.has_ended, true)) note("half_close", end.stream.shutdown().error());
            return to_task(yield());
        case Action::close:
            return close(end, peer);
        case Action::connect:
            return connect(step.amount % 2 == 0);
        default:
            return settle();
        }
    }

    Task<> connect(bool over_tcp) {
        if (std::exchange(is_connected_, true)) co_await finish();
        over_tcp_ = over_tcp;
        const std::string address = over_tcp ? "127.0.0.1:0" : unix_address();
        Connection connection = co_await connect_pair(address);
        ends_ = {};
        ends_[0].stream = std::move(connection.near);
        ends_[1].stream = std::move(connection.far);
    }

    Task<> write(End& end, const End& peer, int size) {
        // Over TCP this would bring a reset, at a time of the kernel's choosing.
        if (over_tcp_ && peer.is_closed) co_return;
        const std::string bytes = pattern(size, transcript_.size());
        const Transfer sent = co_await end.stream.write_all(bytes);
        end.sent.append(bytes, 0, sent.bytes);
        note("write " + std::to_string(sent.bytes), sent.error);
    }

    /// One read: pooled if `size` is even, and otherwise into so many bytes.
    static Task<Error> read(End& end, int size, Instant deadline) {
        std::string bytes(size, '\0');
        if (size % 2 == 0) {
            const Result<Chunk> chunk = co_await timeout_at(deadline, end.stream.receive());
            if (!chunk) co_return chunk.error();
            bytes = chunk->text();
        } else {
            const Result<std::size_t> count = co_await timeout_at(deadline, end.stream.read(bytes_of(bytes)));
            if (!count) co_return count.error();
            bytes.resize(*count);
        }
        end.received += bytes;
        co_return bytes.empty() ? Error(Errc::end_of_stream) : Error();
    }

    Task<> read_in_a_race(End& end, int size, Instant deadline) {
        const Error error = co_await read(end, size, deadline);
        const bool is_expected = !error || error == Errc::end_of_stream || error == std::errc::timed_out ||
                                 error == std::errc::operation_canceled || end.is_closed;
        if (!is_expected) note("WRONG error", error);
    }

    static Task<> stop_reader(End& end) {
        if (!end.reader) co_return;
        end.reader->cancel();
        co_await thrown_by(to_task(*end.reader));
        end.reader.reset();
    }

    /// Reads all that the peer has sent, and then once more.
    Task<> catch_up(End& end, const End& peer, int size) {
        co_await stop_reader(end);
        for (Error error; !error && end.received.size() < peer.sent.size();)
            error = co_await read(end, size, never);
        const Error after = co_await read(end, size, peer.has_ended ? never : now() + 20us);
        note((end.received == peer.sent ? "read " : "WRONG bytes ") + std::to_string(end.received.size()),
             after);
    }

    /// Closing with bytes unread gives the peer a reset only if the kernel still holds them, and a multishot
    /// receive reads ahead. So they are read first. A reader that has none to read is left parked.
    Task<> close(End& end, const End& peer) {
        if (end.received.size() < peer.sent.size()) {
            co_await stop_reader(end);
            while (end.received.size() < peer.sent.size()) co_await read(end, 2, never);
        }
        end.has_ended = end.is_closed = true;
        const Result<> closed = co_await end.stream.close();
        note("close", closed.error());
        if (end.reader) co_await *end.reader;
        end.reader.reset();
    }

    Task<> finish() {
        co_await catch_up(ends_[0], ends_[1], 2);
        co_await catch_up(ends_[1], ends_[0], 999);
    }

    void note(const std::string& what, const Error& error) {
        transcript_.push_back(what + ": " + error.message());
    }

    std::array<End, 2> ends_;
    bool is_connected_ = false;
    bool over_tcp_ = false;
    Transcript transcript_;
};

/// Short enough that its writes always fit in the socket.
rc::Gen<std::vector<Step>> programs() {
    const auto action = rc::gen::weightedElement<Action>({{8, Action::write},
                                                          {2, Action::catch_up},
                                                          {5, Action::start_read},
                                                          {4, Action::cancel},
                                                          {4, Action::time_out},
                                                          {2, Action::yield},
                                                          {1, Action::half_close},
                                                          {1, Action::close},
                                                          {1, Action::connect}});
    const auto step = rc::gen::build<Step>(rc::gen::set(&Step::action, action),
                                           rc::gen::set(&Step::end, rc::gen::element(0, 1)),
                                           rc::gen::set(&Step::amount, rc::gen::inRange(1, 2000)));
    return rc::gen::scale(0.4,
                          rc::gen::container<std::vector<Step>>(rc::gen::resize(rc::kNominalSize, step)));
}

class Differential : public RuntimeTest {
public:
    /// RapidCheck keeps what it allocates in its first check.
    static void SetUpTestSuite() {
        rc::check([] { *programs(); });
    }
};
INSTANTIATE_TEST_SUITE_P(, Differential, ::testing::ValuesIn(settings()),
                         ::testing::PrintToStringParamName());

TEST_P(Differential, RandomProgramsGoAsOnAsio) {
    Runtime reference = Builder::current_thread().backend("asio").build().value();
    EXPECT_TRUE(rc::check([&] {
        const std::vector<Step> program = *programs();
        const Transcript expected = reference.block_on(Interpreter().run(program));
        for (const std::string& line : expected) RC_ASSERT(!line.starts_with("WRONG"));
        const Transcript actual = run(Interpreter().run(program));
        RC_ASSERT(actual == expected);
    }));
}

}  // namespace
}  // namespace unpark::testing
