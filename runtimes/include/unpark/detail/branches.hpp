#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>

#include "unpark/spawn.hpp"

namespace unpark::detail {

class Branches;

/// One of the tasks of a combinator. It keeps the task's outcome until the combinator ends.
class Branch final : Joiner {
public:
    Branch() = default;
    Branch(const Branch&) = delete;
    Branch& operator=(const Branch&) = delete;
    ~Branch();

    template <class T>
    void adopt(Task<T>& work) {
        task_ = new Spawned<T>(work);
        if constexpr (!std::is_void_v<T>)
            drop_value_ = [](TaskHeader& task) { static_cast<Spawned<T>&>(task).outcome.value.reset(); };
    }

    /// Once it has ended: its value, or none if it was cancelled. `T` is what it adopted.
    template <class T>
    std::optional<ValueOf<T>> take() {
        Outcome<T>& outcome = static_cast<Spawned<T>*>(task_)->outcome;
        if (outcome.exception) return std::nullopt;
        return std::move(outcome.value);
    }
    [[nodiscard]] bool was_cancelled() const { return task_->root().exception != nullptr; }
    [[nodiscard]] bool was_cut_short() const { return task_->cut_short; }

private:
    friend Branches;
    void notify() override;

    TaskHeader* task_ = nullptr;
    /// A cancel that is still in the mail keeps the header, but the value must not outlive the combinator.
    void (*drop_value_)(TaskHeader&) = nullptr;
    Branches* all_ = nullptr;  ///< Set when it is launched.
};

/// Awaiting it runs the branches on one worker, and waits for them all. The first exception cancels the
/// others, and is then thrown. It gives the index of the first to end with a value, or else their number.
///
/// Only the branches' worker counts them off, and an interruption does no more than cancel them, so nothing
/// here needs a lock.
class Branches final : Wait {
public:
    enum class Until : std::uint8_t { all_end, one_ends };

    Branches(std::span<Branch> branches, Until until)
        : branches_(branches), running_(branches.size()), winner_(branches.size()), until_(until) {}

    bool start(TaskHeader& task);
    std::size_t finish();

private:
    friend Branch;
    void count_off(Branch& branch);
    void cancel_all() const;
    void interrupt(Interruption why) override;

    std::span<Branch> branches_;
    TaskHeader* parent_ = nullptr;
    std::size_t running_;
    std::size_t winner_;
    std::exception_ptr failure_;
    Until until_;
    bool is_decided_ = false;
    bool used_socket_ = false;
    bool interrupted_ = false;
};

}  // namespace unpark::detail
