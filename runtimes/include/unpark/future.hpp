#pragma once

#include <optional>
#include <utility>

namespace unpark {

/// What a Waker does with its data pointer. Each function may be called from any thread.
struct WakerTable {
    void* (*clone)(void* data);       ///< Returns the data of a new Waker with the same table.
    void (*wake)(void* data);         ///< Wakes, and drops.
    void (*wake_by_ref)(void* data);  ///< Wakes.
    void (*drop)(void* data);
};

/// Has a pending Future polled again. Copy it to any thread. Waking is harmless after the task or its
/// runtime has gone, and an empty Waker does nothing.
class Waker {
public:
    Waker() = default;
    /// Takes over one reference to `data`. The table must outlive every copy.
    Waker(void* data, const WakerTable& table) noexcept : data_(data), table_(&table) {}
    Waker(const Waker& other)
        : data_(other.table_ != nullptr ? other.table_->clone(other.data_) : nullptr), table_(other.table_) {}
    Waker(Waker&& other) noexcept : data_(other.data_), table_(std::exchange(other.table_, nullptr)) {}
    Waker& operator=(Waker other) noexcept {
        std::swap(data_, other.data_);
        std::swap(table_, other.table_);
        return *this;
    }
    ~Waker() {
        if (table_ != nullptr) table_->drop(data_);
    }

    /// Wakes, and leaves this Waker empty.
    void wake() && {
        if (table_ != nullptr) std::exchange(table_, nullptr)->wake(data_);
    }
    void wake_by_ref() const {
        if (table_ != nullptr) table_->wake_by_ref(data_);
    }
    /// True if both are known to wake the same task, so that a stored copy need not be replaced.
    [[nodiscard]] bool will_wake(const Waker& other) const {
        return data_ == other.data_ && table_ == other.table_;
    }

private:
    void* data_ = nullptr;
    const WakerTable* table_ = nullptr;
};

/// What a Future is polled with.
class Context {
public:
    explicit Context(const Waker& waker) : waker_(waker) {}
    [[nodiscard]] const Waker& waker() const { return waker_; }

private:
    const Waker& waker_;
};

/// Stands for `void` where a value is needed.
struct Done {
    bool operator==(const Done&) const = default;
};

/// A Future's value, or `pending`. A Future without a value returns `ready`.
template <class T = Done>
using Poll = std::optional<T>;
inline constexpr std::nullopt_t pending = std::nullopt;
inline constexpr Done ready;

/// A poll-style computation. Before it returns `pending`, it arranges for the context's Waker to be woken.
/// It is never moved once polled, and it is cancelled by being destroyed.
template <class F>
concept Future = requires(F& future, Context& context) {
    Poll<typename decltype(future.poll(context))::value_type>(future.poll(context));
};

}  // namespace unpark
