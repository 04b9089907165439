#include "harness/load/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace harness::load {
namespace {

/// Later than any run ends, and far from overflowing the clock.
constexpr std::chrono::years never{100};

}  // namespace

Schedule::Schedule(double per_second, Arrival arrival, std::uint64_t seed, double phase)
    : mean_gap_(Offset(std::chrono::seconds(1)) / per_second),
      arrival_(arrival),
      random_(seed),
      phase_(phase) {}

void Schedule::start(Clock::time_point origin) {
    origin_ = origin;
    move_to(arrival_ == Arrival::even ? mean_gap_ * phase_ : draw_gap());
}

void Schedule::advance() { move_to(offset_ + draw_gap()); }

std::uint64_t Schedule::skip_to(Clock::time_point time) {
    if (next_ >= time) return 0;
    const Offset target = time - origin_;
    const double gaps = (target - offset_) / mean_gap_;
    if (arrival_ == Arrival::even) {
        move_to(std::max(offset_ + mean_gap_ * std::ceil(gaps), target));
        return static_cast<std::uint64_t>(std::ceil(gaps));
    }
    // A Poisson process has no memory: what follows next() can be counted with one draw, and begun anew.
    const std::uint64_t following = std::poisson_distribution<std::uint64_t>(gaps)(random_);
    move_to(target + draw_gap());
    return 1 + following;
}

Schedule::Offset Schedule::draw_gap() {
    return arrival_ == Arrival::even ? mean_gap_ : mean_gap_ * std::exponential_distribution()(random_);
}

void Schedule::move_to(Offset offset) {
    offset_ = offset;
    next_ = origin_ + std::chrono::duration_cast<Clock::duration>(std::min<Offset>(offset, never));
}

}  // namespace harness::load
