#include "unpark/notify.hpp"

namespace unpark {

using detail::Verdict;

void Notify::notify_one() {
    detail::Critical section(lock_);
    if (waiters_.empty()) {
        kept_ = true;
    } else {
        section.dismiss(waiters_.front(), Verdict::granted);
    }
}

void Notify::notify_all() {
    detail::Critical section(lock_);
    ++broadcasts_;
    section.dismiss_all(waiters_, Verdict::closed);
}

Verdict Notify::Listen::attempt(detail::Critical& /*section*/) {
    if (notify_.broadcasts_.load(std::memory_order_relaxed) != broadcasts_) return Verdict::closed;
    return std::exchange(notify_.kept_, false) ? Verdict::granted : Verdict::none;
}

/// A cancelled task could not act on the notification, so the destructor passes it on.
bool Notify::Listen::was_cancelled() const {
    return verdict() == Verdict::interrupted || detail::current.task->is_cancelled();
}

void Notify::Listen::finish() {
    if (was_cancelled()) detail::throw_cancelled();
    set(Verdict::none);
}

}  // namespace unpark
