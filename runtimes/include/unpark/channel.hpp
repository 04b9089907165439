#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "unpark/detail/channel_state.hpp"

namespace unpark {

/// Sends into a channel, from any thread. Each copy is a producer; when the last is gone the channel closes.
/// Every send gives a Result<>, which is Errc::closed once the channel is. A Sender must outlive its sends.
template <class T>
class Sender : public detail::ChannelEnd<T, detail::Side::sending> {
    using Send = typename detail::ChannelState<T>::Send;

    template <class Held>
    class [[nodiscard]] Sending {
    public:
        Sending(detail::ChannelState<T>& channel, Held&& item)
            : channel_(channel), item_(std::forward<Held>(item)) {}
        Send make_wait() { return Send(channel_, item_); }

    private:
        detail::ChannelState<T>& channel_;
        Held item_;
    };

public:
    using detail::ChannelEnd<T, detail::Side::sending>::ChannelEnd;

    /// Waits for room, in order of arrival. After an error, a cancel included, the item was not sent.
    Sending<T> send(T item) const { return {this->state(), std::move(item)}; }
    /// The same, but `item` is moved from only if it is sent, so that it can be sent again after a timeout.
    Sending<T&> send_from(T& item) const { return {this->state(), item}; }

    /// Never waits: `operation_would_block` if there is no room. Moves from `item` only if it is sent.
    [[nodiscard]] Result<> try_send(T&& item) const {  // NOLINT(*-rvalue-reference-param-not-moved)
        Send sending(this->state(), item);
        sending.try_now();
        return sending.finish();
    }
    [[nodiscard]] Result<> try_send(const T& item) const { return try_send(T(item)); }

    /// Waits by blocking. For threads outside every runtime, and for the blocking pool.
    [[nodiscard]] Result<> blocking_send(T item) const { return Send(this->state(), item).block(); }
};

/// Receives from a channel, on any thread. Copies share the items; when the last is gone the channel closes.
/// Every receive gives a Result<T>, which is Errc::closed once the channel is closed and empty. A Receiver
/// must outlive its receives.
template <class T>
class Receiver : public detail::ChannelEnd<T, detail::Side::receiving> {
    using Receive = typename detail::ChannelState<T>::Receive;

public:
    using detail::ChannelEnd<T, detail::Side::receiving>::ChannelEnd;

    /// Waits for the oldest item. A cancel gives the item if it came first, and otherwise takes none.
    detail::WaitOn<Receive, detail::ChannelState<T>> receive() const { return {&this->state()}; }

    /// Never waits: `operation_would_block` if there is no item.
    [[nodiscard]] Result<T> try_receive() const {
        Receive receiving(this->state());
        receiving.try_now();
        return receiving.finish();
    }

    /// Waits by blocking. For threads outside every runtime, and for the blocking pool.
    [[nodiscard]] Result<T> blocking_receive() const { return Receive(this->state()).block(); }
};

/// A first-in, first-out queue with room for `capacity` items, allocated at once. With 0, a send waits for
/// its receiver. It belongs to no runtime, so it can connect several.
template <class T>
std::pair<Sender<T>, Receiver<T>> channel(std::size_t capacity) {
    auto state = std::make_shared<detail::ChannelState<T>>(capacity);
    return {Sender<T>(state), Receiver<T>(state)};
}

}  // namespace unpark
