#include "unpark/semaphore.hpp"

#include <algorithm>
#include <limits>

namespace unpark {

std::optional<Semaphore::Permit> Semaphore::try_acquire(std::size_t count) {
    Acquire acquiring(*this, count);
    if (!acquiring.try_now()) return std::nullopt;
    return acquiring.finish();
}

Semaphore::Permit Semaphore::blocking_acquire(std::size_t count) { return Acquire(*this, count).block(); }

std::size_t Semaphore::available() const {
    const detail::Critical section(lock_);
    return available_;
}

void Semaphore::give_back(std::size_t count) noexcept {
    detail::Critical section(lock_);
    available_ += std::min(count, std::numeric_limits<std::size_t>::max() - available_);
    serve(section);
}

void Semaphore::serve(detail::Critical& section) {
    while (!waiters_.empty()) {
        auto& first = static_cast<Acquire&>(waiters_.front());
        if (first.count_ > available_) return;
        available_ -= first.count_;
        section.dismiss(first, detail::Verdict::granted);
    }
}

}  // namespace unpark
