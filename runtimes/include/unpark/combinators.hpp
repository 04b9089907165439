#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "unpark/detail/branches.hpp"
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

/// Whether a value only says that its wait was interrupted.
template <class T>
bool is_only_a_cancel(const T& /*value*/, const Branch& branch) {
    return std::is_same_v<T, Done> && branch.was_cut_short();
}
template <class T>
bool is_only_a_cancel(const Result<T>& result, const Branch& /*branch*/) {
    return result.error() == std::errc::operation_canceled;
}

template <class T>
std::optional<ValueOf<T>> take_raced(Branch& branch, bool has_won) {
    std::optional<ValueOf<T>> value = branch.take<T>();
    if (value && !has_won && is_only_a_cancel(*value, branch)) value.reset();
    return value;
}

template <std::size_t... Index, class... T>
Task<std::tuple<ValueOf<T>...>> all_of(std::index_sequence<Index...> /*indices*/, Task<T>... tasks) {
    std::array<Branch, sizeof...(T)> branches;
    (branches[Index].adopt(tasks), ...);
    Branches all(branches, Branches::Until::all_end);
    co_await all;
    if (std::ranges::any_of(branches, &Branch::was_cancelled)) throw_cancelled();
    co_return std::tuple<ValueOf<T>...>(*branches[Index].template take<T>()...);
}

template <std::size_t... Index, class... T>
Task<Raced<ValueOf<T>...>> first_of(std::index_sequence<Index...> /*indices*/, Task<T>... tasks) {
    std::array<Branch, sizeof...(T)> branches;
    (branches[Index].adopt(tasks), ...);
    Branches all(branches, Branches::Until::one_ends);
    const std::size_t winner = co_await all;
    if (winner == branches.size()) throw_cancelled();
    co_return Raced<ValueOf<T>...>{winner, {take_raced<T>(branches[Index], Index == winner)...}};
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
    std::vector<detail::Branch> branches(tasks.size());
    for (std::size_t i = 0; i < tasks.size(); ++i) branches[i].adopt(tasks[i]);
    detail::Branches all(branches, detail::Branches::Until::all_end);
    co_await all;
    if (std::ranges::any_of(branches, &detail::Branch::was_cancelled)) detail::throw_cancelled();
    std::vector<detail::ValueOf<T>> values;
    values.reserve(branches.size());
    for (detail::Branch& branch : branches) values.push_back(*branch.take<T>());
    co_return values;
}

/// Awaits all at once, on one worker. When the first ends it cancels the others, and waits for them.
template <Awaitable... A>
    requires(sizeof...(A) > 0)
auto race(A&&... awaitables) {
    return detail::first_of(std::index_sequence_for<A...>(), to_task(std::forward<A>(awaitables))...);
}

}  // namespace unpark
