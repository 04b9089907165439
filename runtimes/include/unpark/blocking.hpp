#pragma once

#include <boost/intrusive/list_hook.hpp>
#include <functional>
#include <type_traits>
#include <utility>

#include "unpark/task.hpp"

namespace unpark {

namespace detail {

/// Work for the blocking pool. Awaiting it tells whether it ran: a cancel stops it only while it is queued.
class Job : public boost::intrusive::list_base_hook<>, Wait {
public:
    bool start(TaskHeader& task);
    [[nodiscard]] bool finish() const { return ran_; }

protected:
    ~Job() = default;

private:
    friend class BlockingPool;
    virtual void run() noexcept = 0;
    void interrupt(Interruption why) override;

    TaskHeader* task_ = nullptr;
    bool ran_ = false;
};

template <class T, class Function>
struct FunctionJob final : Job {
    explicit FunctionJob(Function& work) : function(work) {}

    void run() noexcept override {
        try {
            if constexpr (std::is_void_v<T>) {
                function();
            } else {
                outcome.value.emplace(function());
            }
        } catch (...) {
            outcome.exception = std::current_exception();
        }
    }

    Function& function;
    Outcome<T> outcome;
};

template <class Function>
Task<std::invoke_result_t<Function&>> run_job(Function function) {
    FunctionJob<std::invoke_result_t<Function&>, Function> job(function);
    const bool ran = co_await job;
    if (!ran) throw_cancelled();
    co_return job.outcome.take();
}

}  // namespace detail

/// Calls `function(args...)` on the runtime's blocking pool, and gives its result or exception. A cancel
/// throws Cancelled if the call has not begun, and otherwise waits for it, so the call may borrow from the
/// caller.
template <class Function, class... Args>
auto run_blocking(Function&& function, Args&&... args) {
    detail::reject_fragile_temporary<Function>();
    return detail::run_job(
        [function = std::forward<Function>(function), ... args = std::forward<Args>(args)]() mutable {
            return std::invoke(function, std::move(args)...);
        });
}

}  // namespace unpark
