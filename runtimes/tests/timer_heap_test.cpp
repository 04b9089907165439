#include "runtimes/core/timer_heap.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>
#include <map>

namespace unpark::detail {
namespace {

/// A heap beside the plainest thing that could do its job.
class HeapAndModel {
public:
    static constexpr int timers = 40;

    HeapAndModel() {
        for (Entry& entry : entries_) entry.fired = &fired_;
    }

    void arm(int timer, Instant deadline) {
        forget(timer);
        heap_.arm(entries_[timer], deadline);
        model_.emplace(deadline, &entries_[timer]);  // After its equals.
    }

    void disarm(int timer) {
        forget(timer);
        heap_.disarm(entries_[timer]);
    }

    void expire(Instant now) {
        std::vector<const TimerEntry*> due;
        for (; !model_.empty() && model_.begin()->first <= now; model_.erase(model_.begin())) {
            due.push_back(model_.begin()->second);
        }
        heap_.expire(now);
        RC_ASSERT(std::exchange(fired_, {}) == due);
    }

    void check_next_deadline() {
        RC_ASSERT(heap_.next_deadline() == (model_.empty() ? never : model_.begin()->first));
    }

private:
    struct Entry final : TimerEntry {
        void expire() override { fired->push_back(this); }
        std::vector<const TimerEntry*>* fired = nullptr;
    };

    void forget(int timer) {
        const auto armed =
            std::erase_if(model_, [&](const auto& at) { return at.second == &entries_[timer]; });
        RC_ASSERT(entries_[timer].is_armed() == (armed == 1));
    }

    TimerHeap heap_;
    std::array<Entry, timers> entries_;
    std::multimap<Instant, const TimerEntry*> model_;
    std::vector<const TimerEntry*> fired_;
};

int pick(int below) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, below)); }

TEST(TimerHeap, FiresAsASortedListWould) {
    EXPECT_TRUE(rc::check([] {
        HeapAndModel both;
        for (int steps = *rc::gen::inRange(0, 400); steps > 0; --steps) {
            const int action = pick(20);
            const Instant time{Duration(pick(30))};  // Few values, so that ties are common.
            if (action < 14) {
                both.arm(pick(HeapAndModel::timers), time);
            } else if (action < 17) {
                both.disarm(pick(HeapAndModel::timers));
            } else if (action < 19) {
                both.check_next_deadline();
            } else {
                both.expire(time);
            }
        }
        both.expire(never);
    }));
}

}  // namespace
}  // namespace unpark::detail
