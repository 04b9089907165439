#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "unpark/task_group.hpp"

namespace unpark {

/// The outcome of race(). The winner's value is always there. A loser's is there if it finished too before
/// the cancel reached it, so that nothing it read or received is lost.
template <class... Values>
struct Raced {
    std::size_t winner = sizeof...(Values);
    std::tuple<std::optional<Values>...> values;

    template <std::size_t Index>
    auto& get() {
        return std::get<Index>(values);
    }
};

namespace detail {

template <class T>
Task<> store(Task<T> task, std::optional<ValueOf<T>>& slot) {
    if constexpr (std::is_void_v<T>) {
        co_await task;
        slot.emplace();
    } else {
        auto value = co_await task;
        slot.emplace(std::move(value));
    }
}

/// Whether a value only says that its wait was interrupted.
template <class T>
bool is_only_a_cancel(const T& /*value*/) {
    return std::is_same_v<T, Done> && current.task->cut_short;
}
template <class T>
bool is_only_a_cancel(const Result<T>& result) {
    return result.error() == std::errc::operation_canceled;
}

template <class T>
Task<> compete(Task<T> task, std::optional<ValueOf<T>>& slot, std::size_t index, std::size_t& winner) {
    co_await store(std::move(task), slot);
    if (winner == std::size_t(-1)) {
        winner = index;
    } else if (is_only_a_cancel(*slot)) {
        slot.reset();
    }
}

template <std::size_t... Index, class... T>
Task<std::tuple<ValueOf<T>...>> all_of(std::index_sequence<Index...> /*indices*/, Task<T>... tasks) {
    std::tuple<std::optional<ValueOf<T>>...> slots;
    std::array<Task<>, sizeof...(T)> branches{store(std::move(tasks), std::get<Index>(slots))...};
    co_await TaskGroup::run_together(branches, false);
    if (!(std::get<Index>(slots) && ...)) throw_cancelled();
    co_return std::tuple<ValueOf<T>...>(std::move(*std::get<Index>(slots))...);
}

template <std::size_t... Index, class... T>
Task<Raced<ValueOf<T>...>> first_of(std::index_sequence<Index...> /*indices*/, Task<T>... tasks) {
    Raced<ValueOf<T>...> raced;
    raced.winner = std::size_t(-1);
    std::array<Task<>, sizeof...(T)> branches{
        compete(std::move(tasks), std::get<Index>(raced.values), Index, raced.winner)...};
    co_await TaskGroup::run_together(branches, true);
    if (raced.winner == std::size_t(-1)) throw_cancelled();
    co_return raced;
}

}  // namespace detail

/// Awaits all at once, on one worker, and gives a tuple of their values (Done for void). The first exception
/// cancels the others, and is thrown once they have ended.
template <Awaitable... A>
auto when_all(A&&... awaitables) {
    return detail::all_of(std::index_sequence_for<A...>(), to_task(std::forward<A>(awaitables))...);
}

/// The same for any number of Tasks of one type.
template <class T>
Task<std::vector<detail::ValueOf<T>>> when_all(std::vector<Task<T>> tasks) {
    std::vector<std::optional<detail::ValueOf<T>>> slots(tasks.size());
    std::vector<Task<>> branches;
    branches.reserve(tasks.size());
    for (std::size_t i = 0; i < tasks.size(); ++i)
        branches.push_back(detail::store(std::move(tasks[i]), slots[i]));
    co_await TaskGroup::run_together(branches, false);
    std::vector<detail::ValueOf<T>> values;
    values.reserve(slots.size());
    for (auto& slot : slots) {
        if (!slot) detail::throw_cancelled();
        values.push_back(std::move(*slot));
    }
    co_return values;
}

/// Awaits all at once, on one worker. When the first ends it cancels the others, and waits for them.
template <Awaitable... A>
    requires(sizeof...(A) > 0)
auto race(A&&... awaitables) {
    return detail::first_of(std::index_sequence_for<A...>(), to_task(std::forward<A>(awaitables))...);
}

}  // namespace unpark
