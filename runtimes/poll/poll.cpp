// poll(2): the whole set goes to the kernel and back on every wait.

#include "runtimes/core/backends.hpp"
#include "runtimes/core/system_call.hpp"
#include "runtimes/reactor/watch_list.hpp"

namespace unpark::detail {
namespace {

class PollSet final : public WatchList {
public:
    void poll(bool may_sleep, bool /*busy*/, std::vector<Readiness>& ready) override {
        const std::int64_t count =
            sys::call_once("poll", ::poll, watched_.data(), watched_.size(), may_sleep ? -1 : 0);
        if (count <= 0) return check_wait("poll", count);
        for (const pollfd& entry : watched_) {
            if (entry.revents != 0) ready.push_back({entry.fd, readiness_of(entry.revents)});
        }
    }
};

}  // namespace

Result<std::unique_ptr<Driver>> make_poll_driver(const Limits& /*limits*/) {
    return make_reactor(std::make_unique<PollSet>());
}

}  // namespace unpark::detail
