#include "runtimes/callback/registration.hpp"
#include "runtimes/core/scheduler.hpp"

namespace unpark::callback {
namespace {

using Calls = Registration::Calls;
using detail::Phase;

Watcher add_to_phase(const Loop& loop, Phase phase, Function callback, Calls calls) {
    auto registration = Registration::add(loop, std::move(callback), calls);
    registration->call_in(phase);
    return Watcher(std::move(registration));
}

Timer add_timer(const Loop& loop, const detail::Scheduler& scheduler, Duration delay, Function callback,
                Calls calls) {
    scheduler.require_time();
    auto registration = Registration::add(loop, std::move(callback), calls);
    registration->call_after(delay);
    return Timer(std::move(registration));
}

}  // namespace

void Watcher::close(Function on_closed) const {
    // By a copy, as this Watcher may belong to the callback that is destroyed.
    if (const auto registration = registration_) registration->close(std::move(on_closed));
}

void Watcher::unref() const {
    if (registration_) registration_->set_referenced(false);
}

void Watcher::ref() const {
    if (registration_) registration_->set_referenced(true);
}

bool Watcher::is_active() const { return registration_ && registration_->is_active(); }

void Timer::restart() const {
    if (registration_) registration_->restart();
}

void Async::send() const {
    if (is_active()) Registration::send(registration_);
}

Loop::Loop(const Handle& runtime) : Handle(runtime), worker_(scheduler().workers.front().get()) {
    if (scheduler().options.own_threads) {
        detail::throw_usage_error("a multi_thread runtime has several loops: use Loop::current() in a task");
    }
}

Loop Loop::current() {
    detail::Worker& worker = detail::pin_here();
    return {Handle::current(), worker};
}

std::size_t Loop::index() const { return worker_->index; }

void Loop::check_thread() const {
    if (detail::current.worker == worker_) return;
    if (scheduler().options.own_threads) {
        detail::throw_usage_error("callbacks belong to their loop's thread: use Async::send() from others");
    }
    scheduler().claim_thread();
}

Timer Loop::timeout(Duration delay, Function callback) const {
    return add_timer(*this, scheduler(), delay, std::move(callback), Calls::once);
}

Timer Loop::interval(Duration period, Function callback) const {
    if (period <= Duration::zero()) detail::throw_usage_error("an interval needs a period above zero");
    return add_timer(*this, scheduler(), period, std::move(callback), Calls::repeatedly);
}

Watcher Loop::idle(Function callback) const {
    return add_to_phase(*this, Phase::idle, std::move(callback), Calls::repeatedly);
}

Watcher Loop::prepare(Function callback) const {
    return add_to_phase(*this, Phase::prepare, std::move(callback), Calls::repeatedly);
}

Watcher Loop::check(Function callback) const {
    return add_to_phase(*this, Phase::check, std::move(callback), Calls::repeatedly);
}

Watcher Loop::immediate(Function callback) const {
    return add_to_phase(*this, Phase::check, std::move(callback), Calls::once);
}

Async Loop::async(Function callback) const {
    return Async(Registration::add(*this, std::move(callback), Calls::repeatedly));
}

}  // namespace unpark::callback
