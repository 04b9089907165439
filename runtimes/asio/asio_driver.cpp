// The reference Driver: Asio's own asynchronous operations, on an io_context.
//
// Three things wait for readiness through Asio and then make the call themselves, because Asio's versions
// would behave differently: its accept cannot set close-on-exec atomically, its write to a pipe raises
// SIGPIPE, and its connect takes a Unix listener's full backlog for a connection in progress.

#include "runtimes/asio/asio_driver.hpp"

#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/generic/datagram_protocol.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/container/static_vector.hpp>
#include <variant>

#include "runtimes/core/backends.hpp"
#include "runtimes/core/driver_timer.hpp"
#include "runtimes/core/fifo.hpp"
#include "runtimes/io/transfer.hpp"
#include "runtimes/trace/log.hpp"
#include "unpark/detail/block_pool.hpp"

namespace unpark::detail {
namespace {

namespace asio = boost::asio;
using Kind = Operation::Kind;
using Executor = asio::io_context::executor_type;
using StreamSocket = asio::basic_stream_socket<asio::generic::stream_protocol, Executor>;
using DatagramSocket = asio::basic_datagram_socket<asio::generic::datagram_protocol, Executor>;
using Endpoint = asio::generic::datagram_protocol::endpoint;

/// Operation::driver_flags.
enum Flag : std::uint8_t { polling = 1, cancelled = 2 };

class AsioDriver final : public Driver {
public:
    asio::io_context& context() { return context_; }

    [[nodiscard]] Abilities abilities() const override { return {.counts_system_calls = false}; }

    Error attach(int descriptor, DescriptorKind kind) override {
        if (static_cast<std::size_t>(descriptor) >= slots_.size()) slots_.resize(descriptor + 1);
        auto slot = std::make_unique<Slot>(context_.get_executor(), kind);
        Error error;
        std::visit([&](auto& socket) { socket.assign({AF_UNSPEC, 0}, descriptor, error); }, slot->socket);
        trace_registration(descriptor, "register");
        if (!error) slots_[descriptor] = std::move(slot);
        return error;
    }

    bool start(Operation& operation) override {
        if (operation.kind == Kind::close) return close(operation);
        Slot& slot = *slots_[operation.descriptor];
        const bool by_hand = operation.kind == Kind::connect || operation.kind == Kind::accept ||
                             operation.target == DescriptorKind::pipe || slot.has_ended;
        if (by_hand && operation.attempt()) return true;
        operation.driver_flags = by_hand ? polling : 0;
        slot.waiter(operation) = &operation;
        initiate(slot, operation);
        return false;
    }

    /// Asio cancels both directions. The other is started again when its handler runs.
    void cancel(Operation& operation) override {
        if ((operation.driver_flags & cancelled) != 0) return;
        operation.driver_flags |= cancelled;
        Error ignored;
        std::visit([&](auto& socket) { socket.cancel(ignored); }, slots_[operation.descriptor]->socket);
    }

    void wait(Instant deadline) override {
        if (deadline == at_once) {
            context_.poll();
            return;
        }
        set_timer(deadline);
        context_.run_one();
    }

    std::size_t dispatch() override {
        std::size_t completed = 0;
        while (Operation* operation = ended_.pop()) completed += conclude(*operation) ? 1 : 0;
        return completed;
    }

    void wake() override {
        asio::post(context_, [] {});
    }

private:
    struct Slot : Pooled {
        Slot(const Executor& executor, DescriptorKind kind) : socket(StreamSocket(executor)) {
            if (kind == DescriptorKind::datagram) socket = DatagramSocket(executor);
        }
        Slot(const Slot&) = delete;
        /// Cancels what is in progress, and leaves the descriptor open.
        ~Slot() {
            Error ignored;
            std::visit([&](auto& open) { open.release(ignored); }, socket);
        }
        Operation*& waiter(const Operation& operation) { return operation.is_reading() ? reader : writer; }

        std::variant<StreamSocket, DatagramSocket> socket;
        Operation* reader = nullptr;
        Operation* writer = nullptr;
        /// After the end of a stream or an error, Asio's next transfer waits for an edge that never comes.
        bool has_ended = false;
    };

    struct Handler {
        using allocator_type = PoolAllocator<void*>;
        [[nodiscard]] allocator_type get_allocator() const noexcept { return {}; }

        void operator()(const Error& error, std::size_t count = 0) const {
            const bool has_failed = error && error != asio::error::eof;
            operation->result = has_failed ? -error.value() : static_cast<std::int64_t>(count);
            driver->ended_.push_back(*operation);
        }

        AsioDriver* driver;
        Operation* operation;
    };

    void initiate(Slot& slot, Operation& operation) {
        const Handler handler{this, &operation};
        if (auto* socket = std::get_if<DatagramSocket>(&slot.socket))
            return initiate(*socket, operation, handler);
        auto& socket = std::get<StreamSocket>(slot.socket);
        if ((operation.driver_flags & polling) != 0) {
            socket.async_wait(operation.is_reading() ? StreamSocket::wait_read : StreamSocket::wait_write,
                              handler);
        } else if (operation.kind == Kind::receive) {
            operation.buffer = Buffer::acquire();
            socket.async_receive(asio::buffer(operation.buffer->bytes, sys::transfer_size(Buffer::capacity)),
                                 handler);
        } else if (operation.kind == Kind::read) {
            socket.async_receive(asio::buffer(operation.data, sys::transfer_size(operation.size)), handler);
        } else if (operation.kind == Kind::write) {
            socket.async_send(asio::const_buffer(operation.data, sys::transfer_size(operation.size)),
                              handler);
        } else {
            const auto& message = *static_cast<msghdr*>(operation.data);
            boost::container::static_vector<asio::const_buffer, most_pieces> pieces;
            for (const iovec& piece : std::span(message.msg_iov, std::min(message.msg_iovlen, most_pieces))) {
                pieces.emplace_back(piece.iov_base, piece.iov_len);
            }
            socket.async_send(pieces, handler);
        }
    }

    static void initiate(DatagramSocket& socket, Operation& operation, const Handler& handler) {
        if (operation.kind == Kind::write) {
            return socket.async_send(asio::const_buffer(operation.data, operation.size), handler);
        }
        auto& message = *static_cast<msghdr*>(operation.data);
        const asio::mutable_buffer bytes(message.msg_iov->iov_base, message.msg_iov->iov_len);
        if (operation.kind == Kind::write_message) {
            return socket.async_send_to(bytes, Endpoint(message.msg_name, message.msg_namelen), handler);
        }
        auto sender = std::allocate_shared<Endpoint>(PoolAllocator<Endpoint>());
        Endpoint& from = *sender;
        socket.async_receive_from(bytes, from, MSG_TRUNC, SenderHandler{handler, std::move(sender)});
    }

    struct SenderHandler : Handler {
        void operator()(const Error& error, std::size_t count) const {
            if (!error) {
                auto& message = *static_cast<msghdr*>(operation->data);
                message.msg_namelen = static_cast<socklen_t>(sender->size());
                std::memcpy(message.msg_name, sender->data(), sender->size());
            }
            Handler::operator()(error, count);
        }

        std::shared_ptr<Endpoint> sender;
    };

    /// Completes an operation whose handler has run, unless it has to wait again.
    bool conclude(Operation& operation) {
        const bool is_polling = (operation.driver_flags & polling) != 0;
        settle_buffer(operation);
        Slot* slot = slots_[operation.descriptor].get();
        if ((operation.driver_flags & cancelled) != 0) {
            if (is_polling) operation.result = -ECANCELED;
        } else if (operation.result == -ECANCELED ||
                   (is_polling && operation.result == 0 && !operation.attempt())) {
            initiate(*slot, operation);
            return false;
        }
        if (slot != nullptr && slot->waiter(operation) == &operation) {
            slot->waiter(operation) = nullptr;
            slot->has_ended |= operation.target == DescriptorKind::stream && !is_polling &&
                               operation.result < (operation.is_reading() ? 1 : 0) &&
                               operation.result != -ECANCELED;
        }
        operation.complete(operation);
        return true;
    }

    bool close(Operation& closer) {
        std::unique_ptr<Slot>& slot = slots_[closer.descriptor];
        for (Operation* operation : {slot->reader, slot->writer}) {
            if (operation != nullptr) operation->driver_flags |= cancelled;
        }
        trace_registration(closer.descriptor, "deregister");
        slot.reset();
        return closer.attempt();
    }

    /// Not run_one_for(), which rounds to milliseconds and wakes each second.
    void set_timer(Instant deadline) {
        if (timer_will_do(timer_deadline_, deadline)) return;
        timer_deadline_ = deadline;
        timer_.expires_at(deadline);
        if (deadline == never) return;
        timer_.async_wait([this, deadline](const Error& error) {
            if (!error && timer_deadline_ == deadline) timer_deadline_ = never;
        });
    }

    static constexpr std::size_t most_pieces = 64;

    // Only post() is called from other threads, so the locks on descriptors are off.
    asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
    asio::executor_work_guard<Executor> keep_running_{context_.get_executor()};
    asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer_{context_};
    Instant timer_deadline_ = never;
    std::vector<std::unique_ptr<Slot>> slots_;  ///< By descriptor.
    Fifo<Operation> ended_;
};

}  // namespace

Result<std::unique_ptr<Driver>> make_asio_driver(const Limits& /*limits*/) {
    try {
        return std::unique_ptr<Driver>(std::make_unique<AsioDriver>());
    } catch (const boost::system::system_error& failure) {
        return failure.code();
    }
}

asio::io_context* context_of(Driver& driver) {
    auto* ours = dynamic_cast<AsioDriver*>(&driver);
    return ours != nullptr ? &ours->context() : nullptr;
}

}  // namespace unpark::detail
