#include "runtimes/callback/registration.hpp"

#include "runtimes/core/scheduler.hpp"

namespace unpark::callback {

using detail::Phase;

std::shared_ptr<Registration> Registration::add(const Loop& loop, Function callback, Calls calls) {
    if (!callback) detail::throw_usage_error("the callback is empty");
    if (loop.scheduler().is_shutting_down() &&
        (detail::current.worker != loop.worker_ || loop.worker_->stage != detail::Worker::Stage::running)) {
        detail::throw_usage_error("the runtime has been shut down");
    }
    loop.check_thread();
    auto self = std::make_shared<Registration>(loop, std::move(callback), calls);
    self->while_active_ = self;
    self->worker().hook(Phase::shutdown, self->at_shutdown_);
    self->set_referenced(true);
    return self;
}

Registration::Registration(Loop loop, Function callback, Calls calls)
    : Message{nullptr, on_message}, loop_(std::move(loop)), callback_(std::move(callback)), calls_(calls) {}

void Registration::call_after(Duration delay) {
    delay_ = delay;
    worker().timers.arm(*this, later(worker().scheduler.now(), delay));
}

void Registration::call_in(Phase phase) {
    worker().hook(phase, *this);
    if (calls_ == Calls::once) worker().stay_awake();
}

void Registration::restart() {
    if (!is_active()) return;
    loop_.check_thread();
    call_after(delay_);
}

void Registration::expire() {
    if (calls_ == Calls::repeatedly) call_after(delay_);
    call();
}

void Registration::send(const std::shared_ptr<Registration>& self) {
    // Pairs with on_message(), so that the callback sees what a second, skipped send was about.
    if (self->sent_.exchange(true, std::memory_order_acq_rel)) return;
    self->while_sent_ = self;
    if (!self->worker().post(*self)) self->while_sent_.reset();
}

void Registration::on_message(Message& message, detail::Worker& /*worker*/) {
    const auto self = std::move(static_cast<Registration&>(message).while_sent_);
    self->sent_.exchange(false, std::memory_order_acq_rel);
    if (self->is_active()) self->call();
}

void Registration::call() {
    const auto self = while_active_;
    Function running = std::move(callback_);  // It may close its own Watcher.
    try {
        running();
    } catch (...) {
        detail::report_unjoined(std::current_exception());
    }
    if (!is_active()) return;
    callback_ = std::move(running);
    if (calls_ == Calls::once && !is_armed()) end();
}

void Registration::close(Function on_closed) {
    const bool is_stopping = detail::current.worker == &worker()
                                 ? worker().stage != detail::Worker::Stage::running
                                 : worker().scheduler.is_shutting_down();
    if (is_stopping && detail::current.worker != &worker()) return;
    loop_.check_thread();
    if (on_closed && !is_stopping) add(loop_, std::move(on_closed), Calls::once)->call_in(Phase::close);
    if (is_active()) end();
}

void Registration::set_referenced(bool referenced) {
    if (!is_active()) return;
    loop_.check_thread();
    if (std::exchange(referenced_, referenced) == referenced) return;
    referenced ? ++worker().references : --worker().references;
}

void Registration::end() {
    const auto self = std::move(while_active_);
    const Function finished = std::move(callback_);
    if (std::exchange(referenced_, false)) --worker().references;
    worker().timers.disarm(*this);
    unlink();
    at_shutdown_.unlink();
    active_.store(false, std::memory_order_release);
}

}  // namespace unpark::callback
