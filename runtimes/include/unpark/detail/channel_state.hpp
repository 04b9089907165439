#pragma once

#include <boost/circular_buffer.hpp>
#include <memory>
#include <optional>

#include "unpark/detail/wait_list.hpp"

namespace unpark::detail {

/// What the ends of a channel share. Receivers wait only while it is empty, and senders only while it is
/// full.
template <class T>
class ChannelState {
    static_assert(std::is_nothrow_move_constructible_v<T> && std::is_move_assignable_v<T>,
                  "a channel's items must be assignable, and move without throwing");

public:
    class Send;
    class Receive;

    explicit ChannelState(std::size_t capacity) : capacity_(capacity), items_(capacity) {}

    void close() {
        Critical section(lock_);
        closed_ = true;
        section.dismiss_all(senders_, Verdict::closed);
        section.dismiss_all(receivers_, Verdict::closed);
    }
    /// Closes, and destroys the items that nobody can receive any more.
    void abandon() {
        close();
        Items unread;  // Their destructors may use this channel, so they run outside the lock.
        const Critical section(lock_);
        unread.swap(items_);
    }
    [[nodiscard]] bool is_closed() {
        const Critical section(lock_);
        return closed_;
    }
    [[nodiscard]] std::size_t size() {
        const Critical section(lock_);
        return items_.size();
    }

    std::atomic<std::size_t> sending_ends = 0;
    std::atomic<std::size_t> receiving_ends = 0;

private:
    using Items = boost::circular_buffer<T>;

    bool hand_to_receiver(Critical& section, T& item) {
        if (receivers_.empty()) return false;
        auto& receiver = static_cast<Receive&>(receivers_.front());
        receiver.item_.emplace(std::move(item));
        section.dismiss(receiver, Verdict::granted);
        return true;
    }

    /// The item stays valid until the section ends.
    T&& take_from_sender(Critical& section) {
        auto& sender = static_cast<Send&>(senders_.front());
        section.dismiss(sender, Verdict::granted);
        return std::move(sender.item_);
    }

    Verdict put(Critical& section, T& item) {
        if (closed_) return Verdict::closed;
        if (hand_to_receiver(section, item)) return Verdict::granted;
        if (items_.size() >= capacity_) return Verdict::none;
        items_.push_back(std::move(item));
        return Verdict::granted;
    }

    Verdict take(Critical& section, std::optional<T>& into) {
        if (!items_.empty()) {
            into.emplace(std::move(items_.front()));
            items_.pop_front();
            if (!senders_.empty() && items_.size() < capacity_) items_.push_back(take_from_sender(section));
        } else if (!senders_.empty()) {
            into.emplace(take_from_sender(section));
        } else {
            return closed_ ? Verdict::closed : Verdict::none;
        }
        return Verdict::granted;
    }

    /// For an item whose receiver was destroyed before it ran. It is the oldest, and may exceed the capacity.
    [[gnu::noinline]] void put_back(T& item) {
        Critical section(lock_);
        if (hand_to_receiver(section, item)) return;
        if (items_.full()) items_.set_capacity(items_.capacity() + 1);
        items_.push_front(std::move(item));
    }

    SpinLock lock_;
    bool closed_ = false;
    const std::size_t capacity_;
    WaitList receivers_;
    WaitList senders_;
    Items items_;
};

template <class T>
class ChannelState<T>::Send final : public Queued<Send> {
public:
    Send(ChannelState& channel, T& item)
        : Queued<Send>(channel.lock_, channel.senders_), channel_(channel), item_(item) {}

    Verdict attempt(Critical& section) { return channel_.put(section, item_); }
    Result<> finish() {
        if (this->verdict() != Verdict::granted) return this->error();
        return {};
    }

private:
    friend ChannelState;
    ChannelState& channel_;
    T& item_;
};

template <class T>
class ChannelState<T>::Receive final : public Queued<Receive> {
public:
    explicit Receive(ChannelState& channel)
        : Queued<Receive>(channel.lock_, channel.receivers_), channel_(channel) {}
    ~Receive() {
        if (item_ && !delivered_) [[unlikely]]
            channel_.put_back(*item_);
    }

    Verdict attempt(Critical& section) { return channel_.take(section, item_); }
    Result<T> finish() {
        if (!item_) return Result<T>(boost::system::in_place_error, this->error());
        delivered_ = true;
        return Result<T>(boost::system::in_place_value, std::move(*item_));
    }

private:
    friend ChannelState;
    ChannelState& channel_;
    std::optional<T> item_;
    bool delivered_ = false;
};

enum class Side : std::uint8_t { sending, receiving };

/// What a Sender and a Receiver have in common. The last one of a side closes the channel.
template <class T, Side side>
class ChannelEnd {
public:
    explicit ChannelEnd(std::shared_ptr<ChannelState<T>> state) : state_(std::move(state)) {
        if (state_) ++ends();
    }
    ChannelEnd(const ChannelEnd& other) : ChannelEnd(other.state_) {}
    ChannelEnd(ChannelEnd&&) noexcept = default;
    ChannelEnd& operator=(ChannelEnd other) noexcept {
        state_.swap(other.state_);
        return *this;
    }
    ~ChannelEnd() {
        if (!state_ || --ends() != 0) return;
        side == Side::sending ? state_->close() : state_->abandon();
    }

    /// Closes the channel for everyone. Sends fail from now on; what was sent can still be received.
    void close() const { state().close(); }
    [[nodiscard]] bool is_closed() const { return state().is_closed(); }
    /// How many items are buffered.
    [[nodiscard]] std::size_t size() const { return state().size(); }

protected:
    [[nodiscard]] ChannelState<T>& state() const {
        if (!state_) [[unlikely]]
            throw_usage_error("this end of a channel has been moved from, or used up");
        return *state_;
    }

private:
    std::atomic<std::size_t>& ends() {
        return side == Side::sending ? state_->sending_ends : state_->receiving_ends;
    }

    std::shared_ptr<ChannelState<T>> state_;
};

}  // namespace unpark::detail
