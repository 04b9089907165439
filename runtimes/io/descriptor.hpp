#pragma once

#include <atomic>

#include "runtimes/core/worker.hpp"
#include "unpark/detail/request.hpp"
#include "unpark/runtime.hpp"

namespace unpark::detail {

/// An open descriptor, shared by its Socket or File and the requests on it. The last of them frees it.
///
/// It binds to a worker once, at its first request. From then on only that worker touches the requests in
/// progress, and closes it.
class Descriptor : public Pooled {
public:
    Descriptor(int number, DescriptorKind what) : kind(what), number_(number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    /// -1 once it is closed or abandoned.
    [[nodiscard]] int number() const {
        return abandoned_.load(std::memory_order_relaxed) ? -1 : number_.load(std::memory_order_relaxed);
    }

    void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
    void release();
    /// Drops the user's reference, and closes the descriptor. From any thread.
    void abandon();

    /// Null until it is bound. Acquire: pairs with bind().
    [[nodiscard]] Worker* worker() const { return worker_.load(std::memory_order_acquire); }
    /// Its worker. The first call chooses one that suits the running task.
    Worker& bind(const TaskHeader& task);

    // For its worker.

    /// Lets a request in. True if it has ended already; otherwise it is with the Driver, or waits its turn.
    bool admit(Request& request);
    /// Follows a request that has ended, and starts the write that is next in turn.
    void dismiss(Request& request);
    /// Takes out a write that is still waiting its turn.
    void withdraw(Request& request);

    const DescriptorKind kind;

private:
    struct Closing;

    ~Descriptor();
    void start_queued_writes();
    bool close(Operation& operation);

    bool attached_ = false;
    bool reading_ = false;
    bool writing_ = false;
    std::atomic<bool> abandoned_ = false;
    std::atomic<int> number_;
    std::atomic<std::uint32_t> references_ = 1;
    std::atomic<Worker*> worker_ = nullptr;
    SchedulerRef scheduler_;  ///< Keeps the worker's inbox alive.
    /// The newest write that waits its turn. They form a ring through `next`, so the oldest follows it.
    Operation* last_queued_ = nullptr;
};

// Inline, because a system call empties the processor's return predictor: each frame above one costs a miss.

inline bool Descriptor::admit(Request& request) {
    if (number() < 0) return request.fail(EBADF);
    if (request.kind == Operation::Kind::close) return close(request);
    if (!attached_) {
        if (const Error error = current.worker->driver->attach(number(), kind))
            return request.fail(error.value());
        attached_ = true;
    }
    request.descriptor = number();
    if (request.is_reading()) {
        if (reading_) return request.fail(Errc::read_in_progress);
        if (request.submit()) return true;
        reading_ = true;
    } else if (writing_) {
        request.next = last_queued_ != nullptr ? std::exchange(last_queued_->next, &request) : &request;
        last_queued_ = &request;
    } else {
        if (request.submit()) return true;
        writing_ = true;
    }
    return false;
}

inline void Descriptor::dismiss(Request& request) {
    if (request.is_reading()) {
        reading_ = false;
    } else {
        writing_ = false;
        if (last_queued_ != nullptr) start_queued_writes();
    }
}

}  // namespace unpark::detail
