// Runs the same scenarios on real libuv and on unpark, and compares the order of their callbacks.
//
// They run until done, where libuv 1.44 and 1.45 give the same sequence: 1.45 moved the timers from the start
// of a turn to its end, and runs them once before the first.

#include <gtest/gtest.h>
#include <unistd.h>
#include <uv.h>

#include <deque>
#include <functional>
#include <string>

#include "unpark/callback.hpp"
#include "unpark/stream.hpp"

namespace {

using Action = std::function<void()>;
/// Closes a handle, and has the action called in the close phase.
using Close = std::function<void(Action)>;

enum class Kind : std::uint8_t { timer, idle, prepare, check, unreferenced_timer };

class AnyLoop {
public:
    virtual ~AnyLoop() = default;
    /// A timer is due at once, and an unreferenced one in an hour.
    virtual Close start(Kind kind, Action action) = 0;
    /// Once, when a byte can be read.
    virtual void read(int descriptor, Action action) = 0;
    virtual void run() = 0;

    void note(const std::string& word) { log += word + ' '; }
    /// Notes `name`, closes the handle at its `calls`th call, and goes on with `then`.
    void repeat(Kind kind, const std::string& name, int calls, const Action& then = [] {}) {
        Close& close = closers_.emplace_back();
        close = start(kind, [=, this, &close]() mutable {
            note(name);
            if (--calls > 0) return;
            then();
            close([] {});
        });
    }

    std::string log;

private:
    std::deque<Close> closers_;
};

class Libuv final : public AnyLoop {
public:
    Libuv() { uv_loop_init(&loop_); }
    ~Libuv() override {
        uv_walk(&loop_, [](uv_handle_t* handle, void*) { uv_close(handle, nullptr); }, nullptr);
        uv_run(&loop_, UV_RUN_DEFAULT);
        EXPECT_EQ(uv_loop_close(&loop_), 0);
    }

    Close start(Kind kind, Action action) override {
        Entry& entry = add(std::move(action));
        const auto call = [](auto* handle) { static_cast<Entry*>(handle->data)->action(); };
        if (kind == Kind::idle) {
            uv_idle_init(&loop_, &entry.as.idle);
            uv_idle_start(&entry.as.idle, call);
        } else if (kind == Kind::prepare) {
            uv_prepare_init(&loop_, &entry.as.prepare);
            uv_prepare_start(&entry.as.prepare, call);
        } else if (kind == Kind::check) {
            uv_check_init(&loop_, &entry.as.check);
            uv_check_start(&entry.as.check, call);
        } else {
            uv_timer_init(&loop_, &entry.as.timer);
            uv_timer_start(&entry.as.timer, call, kind == Kind::timer ? 0 : 3'600'000, 0);
            if (kind == Kind::unreferenced_timer) uv_unref(&entry.as.handle);
        }
        return [&entry](Action on_closed) {
            entry.on_closed = std::move(on_closed);
            uv_close(&entry.as.handle,
                     [](uv_handle_t* handle) { static_cast<Entry*>(handle->data)->on_closed(); });
        };
    }

    void read(int descriptor, Action action) override {
        Entry& entry = add(std::move(action));
        uv_poll_init(&loop_, &entry.as.poll, descriptor);
        uv_poll_start(&entry.as.poll, UV_READABLE, [](uv_poll_t* poll, int, int) {
            uv_poll_stop(poll);
            static_cast<Entry*>(poll->data)->action();
        });
    }

    void run() override { uv_run(&loop_, UV_RUN_DEFAULT); }

private:
    struct Entry {
        uv_any_handle as{};
        Action action;
        Action on_closed;
    };

    Entry& add(Action action) {
        Entry& entry = entries_.emplace_back();
        entry.action = std::move(action);
        entry.as.handle.data = &entry;
        return entry;
    }

    uv_loop_t loop_{};
    std::deque<Entry> entries_;
};

class Unpark final : public AnyLoop {
public:
    explicit Unpark(unpark::Runtime runtime) : runtime_(std::move(runtime)) {}

    Close start(Kind kind, Action action) override {
        return [watcher = watch(kind, std::move(action))](Action on_closed) {
            watcher.close(std::move(on_closed));
        };
    }

    void read(int descriptor, Action action) override {
        unpark::Stream& stream = streams_.emplace_back(unpark::Stream::adopt(::dup(descriptor)).value());
        loop_.when_done(stream.receive(), [action = std::move(action)](const auto& /*chunk*/) { action(); });
    }

    void run() override { runtime_.run(); }

private:
    unpark::callback::Watcher watch(Kind kind, Action action) {
        if (kind == Kind::idle) return loop_.idle(std::move(action));
        if (kind == Kind::prepare) return loop_.prepare(std::move(action));
        if (kind == Kind::check) return loop_.check(std::move(action));
        const auto timer = loop_.timeout(std::chrono::hours(kind == Kind::timer ? 0 : 1), std::move(action));
        if (kind == Kind::unreferenced_timer) timer.unref();
        return unpark::callback::Watcher(timer);
    }

    unpark::Runtime runtime_;
    unpark::callback::Loop loop_{runtime_};
    std::deque<unpark::Stream> streams_;
};

void expect_order(const std::string& expected, const std::function<void(AnyLoop&)>& scenario) {
    const auto play = [&](AnyLoop&& loop) {  // NOLINT(*-rvalue-reference-param-not-moved)
        scenario(loop);
        loop.run();
        return loop.log;
    };
    EXPECT_EQ(play(Libuv()), expected) << "on libuv " << uv_version_string();
    for (const std::string_view name : unpark::backend_names()) {
        auto runtime = unpark::Builder::current_thread().backend(std::string(name)).build();
        if (!runtime && name == "uring") continue;
        EXPECT_EQ(play(Unpark(std::move(runtime.value()))), expected) << "on " << name;
    }
}

TEST(PhaseOrder, EveryPhaseOverTwoTurns) {
    expect_order("timer idle prepare check close idle prepare check ", [](AnyLoop& loop) {
        loop.start(Kind::idle, [] {})([&] { loop.note("close"); });
        loop.repeat(Kind::check, "check", 2);
        loop.repeat(Kind::prepare, "prepare", 2);
        loop.repeat(Kind::idle, "idle", 2);
        loop.repeat(Kind::timer, "timer", 1);
    });
}

TEST(PhaseOrder, TimersThatTieFireInTheOrderOfStarting) {
    expect_order("a b c ", [](AnyLoop& loop) {
        for (const char* name : {"a", "b", "c"}) loop.repeat(Kind::timer, name, 1);
    });
}

TEST(PhaseOrder, AnEarlierPhaseWaitsForTheNextTurn) {
    expect_order("prepare check timer idle ", [](AnyLoop& loop) {
        loop.repeat(Kind::prepare, "prepare", 1, [&] {
            loop.repeat(Kind::idle, "idle", 1);
            loop.repeat(Kind::timer, "timer", 1);
            loop.repeat(Kind::check, "check", 1);
        });
    });
}

TEST(PhaseOrder, AfterAReadCheckComesBeforeTimers) {
    std::array<int, 2> ends{};
    ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    expect_order("prepare read check timer ", [&](AnyLoop& loop) {
        std::array<char, 8> unread{};
        ::recv(ends[0], unread.data(), unread.size(), MSG_DONTWAIT);
        loop.start(Kind::unreferenced_timer, [] {});
        loop.repeat(Kind::prepare, "prepare", 1, [&] { EXPECT_EQ(::write(ends[1], "x", 1), 1); });
        loop.read(ends[0], [&] {
            loop.note("read");
            loop.repeat(Kind::timer, "timer", 1);
            loop.repeat(Kind::check, "check", 1);
        });
    });
    for (const int end : ends) ::close(end);
}

TEST(PhaseOrder, ACloseFromACloseCallbackTakesAnotherTurn) {
    expect_order("idle first idle second ", [](AnyLoop& loop) {
        const Close second = loop.start(Kind::unreferenced_timer, [&] { loop.note("never"); });
        loop.start(Kind::check, [&] { loop.note("never"); })([&loop, second] {
            loop.note("first");
            second([&loop] { loop.note("second"); });
        });
        loop.repeat(Kind::idle, "idle", 2);
    });
}

TEST(PhaseOrder, AnUnreferencedTimerDoesNotKeepTheLoopAlive) {
    expect_order("idle ", [](AnyLoop& loop) {
        loop.start(Kind::unreferenced_timer, [&] { loop.note("never"); });
        loop.repeat(Kind::idle, "idle", 1);
    });
}

}  // namespace
