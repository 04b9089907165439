// A Driver from outside the library, written on its public headers alone. Linking it with
// `unpark_conformance` runs the whole suite on it.

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "runtimes/tests/fixture.hpp"
#include "unpark/driver.hpp"

namespace {

using unpark::Operation;

/// One poll(2) entry for each operation that waits.
class SimpleDriver final : public unpark::Driver {
public:
    explicit SimpleDriver(int wake_event) : wake_event_(wake_event) {}
    ~SimpleDriver() override { ::close(wake_event_); }

    [[nodiscard]] Abilities abilities() const override { return {.counts_system_calls = false}; }

    unpark::Error attach(int /*descriptor*/, unpark::DescriptorKind /*kind*/) override { return {}; }

    bool start(Operation& operation) override {
        if (operation.kind == Operation::Kind::close) {
            cancel_if([&](const Operation* other) { return other->descriptor == operation.descriptor; });
        }
        if (operation.attempt()) return true;
        waiting_.push_back(&operation);
        return false;
    }

    void cancel(Operation& operation) override {
        cancel_if([&](const Operation* other) { return other == &operation; });
    }

    void wait(unpark::Instant deadline) override {
        polled_.clear();
        for (const Operation* operation : waiting_) {
            polled_.push_back(
                {operation->descriptor, operation->is_reading() ? short{POLLIN} : short{POLLOUT}, 0});
        }
        polled_.push_back({wake_event_, POLLIN, 0});
        const unpark::Instant now = unpark::Clock::now();
        const unpark::Duration left = (ended_.empty() ? std::max(deadline, now) : now) - now;
        const timespec limit{left / std::chrono::seconds(1), (left % std::chrono::seconds(1)).count()};
        if (::ppoll(polled_.data(), polled_.size(), &limit, nullptr) <= 0) return;

        eventfd_t wakes = 0;
        if (polled_.back().revents != 0) ::eventfd_read(wake_event_, &wakes);
        for (std::size_t i = 0; i < waiting_.size(); ++i) {
            if (polled_[i].revents != 0 && waiting_[i]->attempt())
                ended_.push_back(std::exchange(waiting_[i], nullptr));
        }
        std::erase(waiting_, nullptr);
    }

    std::size_t dispatch() override {
        batch_.clear();
        batch_.swap(ended_);
        for (Operation* operation : batch_) operation->complete(*operation);
        return batch_.size();
    }

    void wake() override { ::eventfd_write(wake_event_, 1); }

private:
    template <class Matches>
    void cancel_if(Matches matches) {
        std::erase_if(waiting_, [&](Operation* operation) {
            if (!matches(operation)) return false;
            operation->result = -ECANCELED;
            ended_.push_back(operation);
            return true;
        });
    }

    int wake_event_;
    std::vector<Operation*> waiting_;
    std::vector<Operation*> ended_;
    std::vector<Operation*> batch_;
    std::vector<pollfd> polled_;
};

unpark::Result<std::unique_ptr<unpark::Driver>> make_simple_driver(const unpark::Limits& /*limits*/) {
    const int wake_event = ::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (wake_event < 0) return unpark::errno_error(errno);
    return std::unique_ptr<unpark::Driver>(std::make_unique<SimpleDriver>(wake_event));
}

}  // namespace

std::vector<unpark::testing::Backend> unpark::testing::backends_under_test() {
    return {{"outside", make_simple_driver}};
}
