#include "unpark/detail/request.hpp"

#include <sys/socket.h>

#include <climits>

#include "runtimes/core/scheduler.hpp"
#include "runtimes/core/system_call.hpp"
#include "runtimes/io/descriptor.hpp"

namespace unpark::detail {
namespace {

/// Steps a message's pieces past `count` bytes. They end at `end`; a single call takes at most IOV_MAX.
void consume(msghdr& message, const iovec* end, std::size_t count) {
    while (message.msg_iov != end && count >= message.msg_iov->iov_len) count -= message.msg_iov++->iov_len;
    if (message.msg_iov != end) {
        message.msg_iov->iov_base = static_cast<std::byte*>(message.msg_iov->iov_base) + count;
        message.msg_iov->iov_len -= count;
    }
    message.msg_iovlen = std::min<std::size_t>(static_cast<std::size_t>(end - message.msg_iov), IOV_MAX);
}

}  // namespace

Request::Request(Descriptor* owner, Kind what, const void* bytes, std::size_t count) : owner_(owner) {
    kind = what;
    data = const_cast<void*>(bytes);
    size = count;
    complete = on_completion;
    if (owner_ != nullptr) {
        owner_->retain();
        target = owner_->kind;
    }
}

Request::~Request() {
    // A descriptor that no task took, because the runtime shut down first.
    if ((kind == Kind::accept || kind == Kind::file_open) && result >= 0)
        sys::close(static_cast<int>(result));
    if (owner_ != nullptr) owner_->release();
}

[[gnu::flatten]] bool Request::start(TaskHeader& task) {
    task_ = &task;
    if (owner_ == nullptr || owner_->worker() != current.worker) return start_unbound();
    task.used_socket = true;
    task.pin(*current.worker);
    return begin();
}

/// For a file, a socket's first request, or one on a socket of another worker.
[[gnu::noinline]] bool Request::start_unbound() {
    TaskHeader& task = *task_;
    const Scheduler& scheduler = current.worker->scheduler;
    if (!scheduler.options.io) throw_usage_error("I/O is off in this runtime: see Builder::enable_io()");
    if (is_on_file()) {
        if (submit()) return true;
        park(task, *this);
        return false;
    }
    if (owner_ == nullptr || owner_->number() < 0) return fail(EBADF);

    Worker& worker = owner_->bind(task);
    if (&worker.scheduler != &scheduler) return fail(Errc::wrong_runtime);
    task.used_socket = true;
    task.pin(worker);
    if (&worker == current.worker) return begin();
    task.wait = this;
    current.worker->depart(task, worker, on_arrival);
    return false;
}

/// On the descriptor's worker. True if the request has ended already; otherwise its task is parked.
bool Request::begin() {
    if (owner_->admit(*this)) return true;
    park(*task_, *this);
    return false;
}

void Request::on_arrival(Message& message, Worker& worker) {
    auto& task = static_cast<TaskHeader&>(message);
    auto& request = static_cast<Request&>(*task.wait);
    if (worker.stage != Worker::Stage::running || (task.is_cancelled() && request.kind != Kind::close)) {
        request.interrupted_ = true;
        request.fail(ECANCELED);
    } else if (!request.begin()) {
        return;
    }
    worker.schedule(task);
}

/// Gives the operation to the Driver until it has to wait or has ended, and tells whether it has ended.
bool Request::submit() {
    Worker& worker = *current.worker;
    while (worker.driver->start(*this)) {
        if (advance()) return true;
    }
    submitted_ = true;
    ++worker.operations;
    return false;
}

/// Takes in a result. True if the request has ended; false if there is more to write.
bool Request::advance() {
    if (!writes_everything || result < 0) return true;
    const auto count = static_cast<std::size_t>(result);
    offset += count;
    size -= count;
    if (size == 0) return true;
    if (interrupted_ || owner_->number() < 0) return fail(ECANCELED);
    if (kind == Kind::write) {
        data = static_cast<std::byte*>(data) + count;
    } else {
        consume(*static_cast<msghdr*>(data), static_cast<const iovec*>(extra), count);
    }
    return false;
}

void Request::on_completion(Operation& operation) {
    auto& request = static_cast<Request&>(operation);
    Worker& worker = *current.worker;
    --worker.operations;
    if (request.kind == Kind::close) {
        ++worker.closes_ended;
    } else if (!request.is_on_file()) {
        if (!request.advance() && !request.submit()) return;
        worker.arrivals += request.is_reading() ? 1 : 0;
        request.owner_->dismiss(request);
    }
    worker.wake_from_io(*request.task_);
}

void Request::interrupt(Interruption /*why*/) {
    if (kind == Kind::close || std::exchange(interrupted_, true)) return;
    if (submitted_) return current.worker->driver->cancel(*this);
    owner_->withdraw(*this);
    fail(ECANCELED);
    current.worker->wake(*task_);
}

bool Request::fail(int number) {
    result = -number;
    return true;
}

bool Request::fail(Errc code) {
    refusal_ = static_cast<std::uint8_t>(code);
    return fail(EINVAL);
}

Error Request::error() const {
    if (refusal_ != 0) return static_cast<Errc>(refusal_);
    return interrupted_ && result == -ECANCELED ? cut_short() : sys::to_error(result);
}

}  // namespace unpark::detail
