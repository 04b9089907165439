#pragma once

#include "unpark/channel.hpp"

namespace unpark {

/// Sends one value, from any thread, without waiting.
template <class T>
class OneshotSender {
public:
    explicit OneshotSender(Sender<T> sender) : sender_(std::move(sender)) {}
    OneshotSender(OneshotSender&&) noexcept = default;
    OneshotSender& operator=(OneshotSender&&) noexcept = default;

    /// Errc::closed if the receiver is gone. A second call throws UsageError.
    Result<> send(T value) {
        const Sender<T> used_up = std::move(sender_);
        return used_up.try_send(std::move(value));
    }
    /// Whether the receiver is gone.
    [[nodiscard]] bool is_closed() const { return sender_.is_closed(); }

private:
    Sender<T> sender_;
};

/// Awaiting it gives a Result<T>, which is Errc::closed if the sender went without sending, or if the value
/// has been taken. After a cancel it can be awaited again.
template <class T>
class OneshotReceiver : private Receiver<T> {
public:
    explicit OneshotReceiver(Receiver<T> receiver) : Receiver<T>(std::move(receiver)) {}
    OneshotReceiver(OneshotReceiver&&) noexcept = default;
    OneshotReceiver& operator=(OneshotReceiver&&) noexcept = default;

    using Receiver<T>::blocking_receive;
    using Receiver<T>::try_receive;
    auto make_wait() const { return this->receive().make_wait(); }
};

/// A channel for one value, such as the reply to a request.
template <class T>
std::pair<OneshotSender<T>, OneshotReceiver<T>> oneshot() {
    auto [sender, receiver] = channel<T>(1);
    return {OneshotSender<T>(std::move(sender)), OneshotReceiver<T>(std::move(receiver))};
}

}  // namespace unpark
