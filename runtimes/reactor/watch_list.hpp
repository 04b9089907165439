#pragma once

#include <poll.h>

#include <cstddef>
#include <vector>

#include "runtimes/reactor/poller.hpp"

namespace unpark::detail {

/// The base of the pollers that keep the set themselves, and go through all of it on every wait.
class WatchList : public Poller {
public:
    std::int64_t watch(int descriptor, Interest before, Interest after) override {
        if (before == 0) {
            if (static_cast<std::size_t>(descriptor) >= places_.size()) places_.resize(descriptor + 1);
            places_[descriptor] = watched_.size();
            watched_.push_back({descriptor, 0, 0});
        }
        const std::size_t place = places_[descriptor];
        watched_[place].events = static_cast<short>(((after & readable) != 0 ? POLLIN : 0) |
                                                    ((after & writable) != 0 ? POLLOUT : 0));
        if (after == 0) {
            watched_[place] = watched_.back();
            places_[watched_[place].fd] = place;
            watched_.pop_back();
        }
        return 0;
    }

protected:
    std::vector<pollfd> watched_;

private:
    std::vector<std::size_t> places_;  ///< By descriptor.
};

}  // namespace unpark::detail
