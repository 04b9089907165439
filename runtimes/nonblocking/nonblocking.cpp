// No multiplexer: every descriptor is called ready, so the reactor tries each one. If none of them was, it
// sleeps a little and tries again. This is the one back end that wakes while idle.

#include <ctime>

#include "runtimes/core/backends.hpp"
#include "runtimes/core/system_call.hpp"
#include "runtimes/reactor/watch_list.hpp"

namespace unpark::detail {
namespace {

class TryEverything final : public WatchList {
public:
    void poll(bool may_sleep, bool busy, std::vector<Readiness>& ready) override {
        if (may_sleep && !busy) {
            const timespec pause = sys::to_timespec(std::chrono::microseconds(100));
            sys::call_once("nanosleep", ::nanosleep, &pause, nullptr);
        }
        for (const pollfd& entry : watched_) ready.push_back({entry.fd, readiness_of(entry.events)});
    }
};

}  // namespace

Result<std::unique_ptr<Driver>> make_nonblocking_driver(const Limits& /*limits*/) {
    return make_reactor(std::make_unique<TryEverything>());
}

}  // namespace unpark::detail
