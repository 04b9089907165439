#pragma once

#include <utility>

namespace unpark::detail {

/// A queue linked through each node's `next`, which may be declared in a base class.
template <class Node>
class Fifo {
public:
    [[nodiscard]] bool empty() const { return first_ == nullptr; }
    [[nodiscard]] Node* front() const { return first_; }

    void push_back(Node& node) {
        node.next = nullptr;
        if (first_ == nullptr) {
            first_ = &node;
        } else {
            last_->next = &node;
        }
        last_ = &node;
    }

    void push_front(Node& node) {
        if (first_ == nullptr) last_ = &node;
        node.next = std::exchange(first_, &node);
    }

    /// Null if it is empty.
    Node* pop() {
        Node* node = first_;
        if (node != nullptr) first_ = static_cast<Node*>(node->next);
        return node;
    }

    /// Empties `other` onto the end.
    void append(Fifo& other) {
        if (other.empty()) return;
        if (first_ == nullptr) {
            first_ = other.first_;
        } else {
            last_->next = other.first_;
        }
        last_ = other.last_;
        other.first_ = nullptr;
    }

private:
    Node* first_ = nullptr;
    Node* last_ = nullptr;
};

}  // namespace unpark::detail
