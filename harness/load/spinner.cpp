#include "harness/load/spinner.hpp"

#include <sched.h>

#include <utility>

namespace harness::load {
namespace {

using namespace std::chrono_literals;

/// After this long with nothing to do, the thread offers its CPU to any other that wants it.
constexpr auto polite_after = 20us;
/// A turn that took longer than this was off the CPU, or moved part of a large write. Neither is time to
/// spare.
constexpr auto longest_idle_turn = 10us;
constexpr std::size_t busy_turns_before_batching = 16;

}  // namespace

void Spinner::after_idle_turn() {
    busy_turns_ = 0;
    if (now_ - busy_at_ > polite_after) ::sched_yield();
    const Clock::time_point began = std::exchange(now_, Clock::now());
    if (now_ - began < longest_idle_turn) tally_.idled(began, now_);
}

void Spinner::after_busy_turn(Clock::duration batch_time) {
    const Clock::time_point batch_ends = now_ + batch_time;
    now_ = Clock::now();
    if (++busy_turns_ > busy_turns_before_batching && now_ < batch_ends) {
        tally_.idled(now_, batch_ends);
        while (now_ < batch_ends) now_ = Clock::now();
    }
    busy_at_ = now_;
}

}  // namespace harness::load
