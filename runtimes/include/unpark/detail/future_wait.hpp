#pragma once

#include "unpark/detail/task_header.hpp"
#include "unpark/future.hpp"

namespace unpark::detail {

/// Connects a Waker to the task that polls a Future. Awaiting it waits for a wake since the last await.
class FutureWait final : Wait {
public:
    FutureWait();
    FutureWait(const FutureWait&) = delete;
    FutureWait& operator=(const FutureWait&) = delete;

    [[nodiscard]] const Waker& waker() const { return waker_; }
    bool start(TaskHeader& task);
    void finish();

private:
    struct Shared;
    void interrupt(Interruption why) override;

    Shared* shared_;
    Waker waker_;
    bool interrupted_ = false;
};

}  // namespace unpark::detail
