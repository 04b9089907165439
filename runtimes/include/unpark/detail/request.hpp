#pragma once

#include <memory>
#include <type_traits>

#include "unpark/detail/task_header.hpp"
#include "unpark/operation.hpp"

namespace unpark::detail {

class Descriptor;

/// Gives up the user's hold on a descriptor, which closes it.
struct Abandon {
    void operator()(Descriptor* descriptor) const noexcept;
};
using OwnedDescriptor = std::unique_ptr<Descriptor, Abandon>;

/// An Operation that a task waits for. It is pooled, and not part of the frame, because a frame keeps room
/// for each of its co_await expressions for as long as it lives.
class Request final : public Operation, public Pooled, Wait {
public:
    /// `owner` is null for an operation on a path.
    Request(Descriptor* owner, Kind what, const void* bytes, std::size_t count);
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;
    ~Request();

    bool start(TaskHeader& task);
    /// For the task, once the request has failed.
    [[nodiscard]] Error error() const;

    /// Then `size` is what is left, `offset` what is written, and `extra` the end of a message's pieces.
    bool writes_everything = false;

private:
    friend class Descriptor;

    bool start_unbound();
    bool begin();
    bool submit();
    bool advance();
    bool fail(int number);
    bool fail(Errc code);
    void interrupt(Interruption why) override;
    static void on_arrival(Message& message, Worker& worker);
    static void on_completion(Operation& operation);

    bool interrupted_ = false;
    bool submitted_ = false;
    std::uint8_t refusal_ = 0;  ///< An Errc.
    Descriptor* owner_;
    TaskHeader* task_ = nullptr;
};

/// Awaiting it makes a request, and gives a T.
template <class T>
class [[nodiscard]] Io {
public:
    explicit Io(std::unique_ptr<Request> request) : request_(std::move(request)) {}

    bool start(TaskHeader& task) {
        if (!request_) throw_usage_error("this operation has been awaited already");
        return request_->start(task);
    }

    T finish() {
        const std::unique_ptr<Request> request = std::move(request_);
        if constexpr (std::is_same_v<T, Transfer>) {
            return {request->offset, request->result < 0 ? request->error() : Error()};
        } else {
            if (request->result < 0) return request->error();
            if constexpr (std::is_same_v<T, Result<Chunk>>) {
                return Chunk(std::move(request->buffer));
            } else if constexpr (std::is_same_v<T, Result<>>) {
                return {};
            } else {
                return static_cast<typename T::value_type>(std::exchange(request->result, -1));
            }
        }
    }

private:
    std::unique_ptr<Request> request_;
};

/// A close also runs in a task that is cancelled.
struct [[nodiscard]] Close : Io<Result<>> {
    static constexpr bool runs_when_cancelled = true;
    explicit Close(std::unique_ptr<Request> request) : Io(std::move(request)) {}
};

}  // namespace unpark::detail
