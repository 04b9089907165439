#pragma once

#include <cstdint>

#include "unpark/runtime.hpp"

namespace unpark::detail {

/// The wait policies: decides how a worker with nothing to run spends the time. It does no I/O itself.
class Pacer {
public:
    enum class Action : std::uint8_t {
        park,  ///< Sleep in the Driver.
        poll,  ///< Ask the Driver without sleeping.
        nap,   ///< Sleep for budget(), deaf to I/O, then poll.
    };

    Pacer(WaitPolicy policy, Duration budget) : policy_(policy), budget_(budget) {}

    [[nodiscard]] bool is_active() const { return policy_ != WaitPolicy::balanced; }
    [[nodiscard]] Duration budget() const { return budget_; }

    /// `now` is the real time; `busy` says that the last turn did something; `arrivals` counts reads.
    Action next(Instant now, bool busy, std::uint64_t arrivals) {
        last_ = policy_ == WaitPolicy::latency ? spin_or_park(now, busy) : nap_or_park(now, busy, arrivals);
        last_at_ = now;
        return last_;
    }

    /// Time spent polling in vain since the last call.
    Duration take_spin_time() { return std::exchange(spun_, {}); }

private:
    static constexpr Duration longest_spin = std::chrono::microseconds(200);
    static constexpr std::uint32_t longest_patience = 4096;

    Action spin_or_park(Instant now, bool busy);
    Action nap_or_park(Instant now, bool busy, std::uint64_t arrivals);

    WaitPolicy policy_;
    Duration budget_;
    Action last_ = Action::park;
    Instant last_at_;
    Instant since_;  ///< When the spin began, or the stretch in which arrivals are being counted.

    Duration spin_ = longest_spin;
    Duration spun_{};

    bool napping_ = false;
    bool has_napped_ = false;
    std::uint64_t arrivals_before_ = 0;
    std::uint32_t patience_ =
        1;  ///< Busy stretches to see before the next nap. Doubles when naps do not pay.
    std::uint32_t busy_stretches_ = 0;
};

}  // namespace unpark::detail
