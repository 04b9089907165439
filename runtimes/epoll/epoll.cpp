// epoll: the kernel keeps the set, and a wait costs only as much as what is ready.

#include <sys/epoll.h>

#include <array>
#include <span>

#include "runtimes/core/backends.hpp"
#include "runtimes/core/system_call.hpp"
#include "runtimes/reactor/poller.hpp"

namespace unpark::detail {
namespace {

class Epoll final : public Poller {
public:
    explicit Epoll(sys::UniqueFd descriptor) : epoll_(std::move(descriptor)) {}

    [[nodiscard]] bool has_edges() const override { return true; }

    /// With no interest left the registration goes, since errors and hang-ups cannot be masked.
    std::int64_t watch(int descriptor, Interest before, Interest after) override {
        epoll_event event{};
        event.data.fd = descriptor;
        if ((after & readable) != 0) event.events |= EPOLLIN;
        if ((after & writable) != 0) event.events |= EPOLLOUT;
        if ((after & edges) != 0) event.events |= EPOLLET;
        if (after == 0)
            return sys::call("epoll_ctl_del", ::epoll_ctl, epoll_.get(), EPOLL_CTL_DEL, descriptor, &event);
        const int change = before == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
        return sys::call("epoll_ctl", ::epoll_ctl, epoll_.get(), change, descriptor, &event);
    }

    void poll(bool may_sleep, bool /*busy*/, std::vector<Readiness>& ready) override {
        const std::int64_t count = sys::call_once("epoll_wait", ::epoll_wait, epoll_.get(), events_.data(),
                                                  static_cast<int>(events_.size()), may_sleep ? -1 : 0);
        if (count < 0) return check_wait("epoll_wait", count);
        for (const epoll_event& event : std::span(events_).first(static_cast<std::size_t>(count))) {
            ready.push_back({event.data.fd, readiness_of(event.events)});
        }
    }

private:
    static constexpr std::size_t events_per_wait = 1024;

    sys::UniqueFd epoll_;
    std::array<epoll_event, events_per_wait> events_{};
};

}  // namespace

Result<std::unique_ptr<Driver>> make_epoll_driver(const Limits& /*limits*/) {
    sys::UniqueFd descriptor(sys::call("epoll_create", ::epoll_create1, EPOLL_CLOEXEC));
    if (descriptor.error()) return descriptor.error();
    return make_reactor(std::make_unique<Epoll>(std::move(descriptor)));
}

}  // namespace unpark::detail
