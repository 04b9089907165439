#pragma once

#include <atomic>
#include <cstdint>

#include "unpark/detail/task_state.hpp"

namespace unpark::detail {

/// A worker's mail and its park state, in one word. Any thread posts; the owner does the rest.
///
/// - The word is a stack of nodes, or one of two marks: `parked`, and `closed`.
/// - Parking succeeds only on an empty stack, so a post that comes before the park is kept.
/// - Only the post that replaces `parked` has to wake the owner. Posting to an owner that is awake is free.
/// - That poster touches the owner after the owner may have woken by itself, so the owner counts the wakes
///   that it is owed, and waits for them in close().
template <class Node, class Atomics = RealAtomics>
class Inbox {
public:
    /// False if the inbox is closed. Calls `wake` if the owner is parked.
    template <class Wake>
    bool post(Node& node, Wake&& wake) {
        Node* top = top_.load(std::memory_order_acquire);  // Pairs with close().
        do {
            if (top == closed()) return false;
            node.next = top == parked() ? nullptr : top;
            // Releases the node to take(), and acquires the owner's set-up from try_park().
        } while (
            !top_.compare_exchange_weak(top, &node, std::memory_order_acq_rel, std::memory_order_acquire));
        if (top == parked()) {
            wake();
            wakes_done_.fetch_add(1, std::memory_order_release);  // Pairs with close().
        }
        return true;
    }

    /// Only while the owner is not parked.
    [[nodiscard]] bool is_empty() const { return top_.load(std::memory_order_relaxed) == nullptr; }

    /// Everything posted, oldest first.
    Node* take() {
        Node* newest = top_.exchange(nullptr, std::memory_order_acquire);
        Node* oldest = nullptr;
        while (newest != nullptr) {
            Node* next = newest->next;
            newest->next = oldest;
            oldest = newest;
            newest = next;
        }
        return oldest;
    }

    /// False if there is mail.
    bool try_park() { return replace(nullptr, parked()); }

    /// Follows a successful try_park(). True if there is mail.
    bool unpark() {
        if (replace(parked(), nullptr)) return false;
        ++wakes_owed_;
        return true;
    }

    /// False if there is mail. After true, no poster touches the owner again.
    bool close() {
        if (!replace(nullptr, closed())) return false;
        while (wakes_done_.load(std::memory_order_acquire) != wakes_owed_) Atomics::pause();
        return true;
    }

private:
    static Node* parked() { return reinterpret_cast<Node*>(std::uintptr_t{1}); }
    static Node* closed() { return reinterpret_cast<Node*>(std::uintptr_t{2}); }

    bool replace(Node* expected, Node* desired) {
        return top_.compare_exchange_strong(expected, desired, std::memory_order_release,
                                            std::memory_order_relaxed);
    }

    typename Atomics::template Atomic<Node*> top_{nullptr};
    typename Atomics::template Atomic<std::uint32_t> wakes_done_{0};
    std::uint32_t wakes_owed_ = 0;
};

}  // namespace unpark::detail
