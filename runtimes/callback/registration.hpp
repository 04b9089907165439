#pragma once

#include <atomic>
#include <memory>

#include "runtimes/core/worker.hpp"
#include "unpark/callback.hpp"

namespace unpark::callback {

/// A callback, and what calls it: a timer, a phase or a message.
///
/// - It owns itself while it is active, and the loop refers to it only then, or while its message is in the
///   mail. So a Watcher may be dropped on any thread.
/// - Its Loop keeps the Worker's memory alive after shutdown.
/// - The callback is destroyed when it ends, since it may hold its own Watcher.
class Registration final : detail::TimerEntry, detail::PhaseHook, detail::Message {
public:
    enum class Calls : std::uint8_t { once, repeatedly };

    /// Throws UsageError on the wrong thread, and after shutdown.
    static std::shared_ptr<Registration> add(const Loop& loop, Function callback, Calls calls);
    Registration(Loop loop, Function callback, Calls calls);

    void call_after(Duration delay);
    void call_in(detail::Phase phase);
    void restart();
    static void send(const std::shared_ptr<Registration>& self);

    void close(Function on_closed);
    void set_referenced(bool referenced);
    [[nodiscard]] bool is_active() const { return active_.load(std::memory_order_acquire); }

private:
    struct AtShutdown final : PhaseHook {
        explicit AtShutdown(Registration& registration) : owner(registration) {}
        void on_phase() override { owner.end(); }
        Registration& owner;
    };

    void expire() override;
    void on_phase() override { call(); }
    static void on_message(Message& message, detail::Worker& worker);
    void call();
    void end();
    [[nodiscard]] detail::Worker& worker() const { return *loop_.worker_; }

    Loop loop_;
    Function callback_;
    Duration delay_{};
    Calls calls_;
    bool referenced_ = false;
    std::atomic<bool> active_ = true;
    std::atomic<bool> sent_ = false;
    AtShutdown at_shutdown_{*this};
    std::shared_ptr<Registration> while_active_;
    std::shared_ptr<Registration> while_sent_;  ///< Belongs to whoever set `sent_`, until it is delivered.
};

}  // namespace unpark::callback
