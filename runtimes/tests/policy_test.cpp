// When each wait policy spins, naps and parks.

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "runtimes/core/pacer.hpp"

namespace unpark::testing {
namespace {

using namespace std::chrono_literals;

/// A worker under a wait policy, in made-up time. Each client asks again `gap` after it was served.
class PacedWorker {
public:
    PacedWorker(WaitPolicy policy, int clients, Duration gap) : pacer_(policy, 500us), gap_(gap) {
        for (int client = 0; client < clients; ++client) due_.push_back(now_ + gap * client / clients);
    }

    void serve(std::uint64_t requests) {
        while (served < requests) turn();
    }

    /// How long it stays awake once the clients have gone.
    Duration time_to_park() {
        const Instant began = now_;
        due_.assign(1, now_ + 1s);
        for (const std::uint64_t before = parks; parks == before && now_ < began + 1s;) turn();
        return parked_at_ - began;
    }

    std::uint64_t served = 0;
    std::uint64_t parks = 0;
    std::uint64_t naps = 0;

private:
    void turn() {
        const auto action = pacer_.next(now_, busy_, served);
        if (action == detail::Pacer::Action::nap) {
            ++naps;
            now_ += pacer_.budget();
        } else if (action == detail::Pacer::Action::park) {
            ++parks;
            parked_at_ = now_;
            now_ = std::max(now_, std::ranges::min(due_));
        }
        now_ += 1us;
        const std::uint64_t before = served;
        for (Instant& due : due_) {
            if (due > now_) continue;
            due = now_ + gap_;
            ++served;
        }
        busy_ = served != before;
    }

    detail::Pacer pacer_;
    Duration gap_;
    Instant now_{1h};
    Instant parked_at_ = never;
    std::vector<Instant> due_;
    bool busy_ = false;
};

TEST(Policies, EfficiencyNeverDelaysALoneRequest) {
    PacedWorker worker(WaitPolicy::efficiency, 1, 1ms);
    worker.serve(1000);
    EXPECT_EQ(worker.naps, 0U);
}

TEST(Policies, EfficiencyGivesUpNappingOnOneEagerClient) {
    PacedWorker worker(WaitPolicy::efficiency, 1, 20us);
    worker.serve(100'000);
    EXPECT_LT(worker.naps, 50U);
}

TEST(Policies, EfficiencyGathersASteadyLoadAndThenParks) {
    PacedWorker worker(WaitPolicy::efficiency, 50, 1ms);
    worker.serve(10'000);
    EXPECT_LT(worker.naps + worker.parks, 1000U);
    EXPECT_LT(worker.time_to_park(), 2ms);
}

TEST(Policies, LatencyBridgesShortGapsAndThenParks) {
    PacedWorker worker(WaitPolicy::latency, 1, 20us);
    worker.serve(1000);
    EXPECT_LT(worker.parks, 5U);
    EXPECT_LT(worker.time_to_park(), 1ms);
}

TEST(Policies, LatencyStopsSpinningThroughLongGaps) {
    PacedWorker worker(WaitPolicy::latency, 1, 10ms);
    worker.serve(100);
    EXPECT_LT(worker.time_to_park(), 20us);
}

}  // namespace
}  // namespace unpark::testing
