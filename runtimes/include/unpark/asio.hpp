#pragma once

#include <atomic>
#include <boost/asio/async_result.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/io_context.hpp>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "unpark/task.hpp"

namespace unpark {

using AsioExecutor = boost::asio::io_context::executor_type;

/// The executor of the worker that runs the caller, to which it pins the calling task. Objects made with it
/// are for that worker alone, so hand them on with spawn_local(), and must not outlive the runtime. Throws
/// UsageError unless the back end is `asio`.
AsioExecutor asio_executor();

/// A completion token that makes any Asio operation a Task: `co_await timer.async_wait(unpark::use_task)`.
///
/// | The handler would get | The Task gives |
/// |---|---|
/// | `error_code` | `Result<>` |
/// | `error_code, size_t` | `Transfer`, which keeps the count after an error |
/// | `error_code, T` | `Result<T>` |
/// | anything else | nothing, the one value, or a tuple |
///
/// A cancel or a shutdown goes to the operation's cancellation slot, and then waits for its handler. If the
/// handler is destroyed without being called, the Task throws Cancelled.
struct UseTask {};
inline constexpr UseTask use_task;

namespace detail {

/// The part of a wait for an Asio handler that does not depend on its arguments.
class AsioWait : Wait {
public:
    /// Throws UsageError unless the back end is `asio`.
    AsioWait();
    AsioWait(const AsioWait&) = delete;
    AsioWait& operator=(const AsioWait&) = delete;

    /// Once the operation has been initiated.
    bool start(TaskHeader& task);
    static void finish() {}
    static constexpr bool runs_when_cancelled = true;  // The handler refers to this object already.

    /// Tells the wait that the handler has gone, called or not.
    struct Arrive {
        void operator()(AsioWait* wait) const noexcept;
    };

    AsioExecutor executor;
    boost::asio::cancellation_signal cancellation;

protected:
    ~AsioWait();

private:
    void interrupt(Interruption why) override;

    Worker& worker_;
    TaskHeader* task_ = nullptr;
    std::atomic<bool> one_has_arrived_ = false;  ///< Of start() and the handler. The second resumes the task.
    std::atomic<bool> has_ended_ = false;
};

template <class... Values>
struct AsioOutcome final : AsioWait {
    std::optional<std::tuple<Values...>> values;
};

template <class... Values>
class AsioHandler {
public:
    using executor_type = AsioExecutor;
    using cancellation_slot_type = boost::asio::cancellation_slot;

    explicit AsioHandler(AsioOutcome<Values...>& outcome)
        : outcome_(&outcome), executor_(outcome.executor), slot_(outcome.cancellation.slot()) {}

    [[nodiscard]] executor_type get_executor() const noexcept { return executor_; }
    [[nodiscard]] cancellation_slot_type get_cancellation_slot() const noexcept { return slot_; }
    void operator()(Values... values) {
        outcome_->values.emplace(std::move(values)...);
        outcome_.reset();
    }

private:
    std::unique_ptr<AsioOutcome<Values...>, AsioWait::Arrive> outcome_;
    executor_type executor_;
    cancellation_slot_type slot_;
};

/// Marks the task as cut short if the error is its cancel's doing.
Error from_asio(Error error);

inline void to_output() {}
inline Result<> to_output(Error error) { return error ? Result<>(from_asio(error)) : Result<>(); }
inline Transfer to_output(Error error, std::size_t count) { return {count, from_asio(error)}; }
template <class T>
Result<T> to_output(Error error, T value) {
    if (error) return Result<T>(boost::system::in_place_error, from_asio(error));
    return Result<T>(boost::system::in_place_value, std::move(value));
}
template <class T>
T to_output(T value) {
    return value;
}
template <class First, class Second, class... Rest>
    requires(sizeof...(Rest) > 0 || !std::is_same_v<First, Error>)
std::tuple<First, Second, Rest...> to_output(First first, Second second, Rest... rest) {
    return {std::move(first), std::move(second), std::move(rest)...};
}

template <class... Values>
struct AsioResult {
    using return_type = Task<decltype(to_output(std::declval<Values>()...))>;

    template <class Initiation, class... Args>
    static return_type initiate(Initiation initiation, UseTask /*token*/, Args... args) {
        co_await Checkpoint();
        AsioOutcome<Values...> outcome;
        std::move(initiation)(AsioHandler<Values...>(outcome), std::move(args)...);
        co_await outcome;
        if (!outcome.values) throw_cancelled();
        co_return std::apply([](Values&... values) { return to_output(std::move(values)...); },
                             *outcome.values);
    }
};

}  // namespace detail
}  // namespace unpark

template <class Return, class... Values>
class boost::asio::async_result<unpark::UseTask, Return(Values...)>
    : public unpark::detail::AsioResult<std::decay_t<Values>...> {};
