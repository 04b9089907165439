#include "runtimes/asio/asio_driver.hpp"
#include "runtimes/core/worker.hpp"
#include "unpark/asio.hpp"

namespace unpark {

AsioExecutor asio_executor() {
    const auto& driver = detail::this_worker().driver;
    boost::asio::io_context* context = driver ? detail::context_of(*driver) : nullptr;
    if (context == nullptr) {
        detail::throw_usage_error("Asio operations need the asio back end: use Builder::backend(\"asio\")");
    }
    detail::pin_here();
    return context->get_executor();
}

namespace detail {

AsioWait::AsioWait() : executor(asio_executor()), worker_(this_worker()) { ++worker_.operations; }

AsioWait::~AsioWait() { --worker_.operations; }

bool AsioWait::start(TaskHeader& task) {
    task_ = &task;
    park(task, *this);
    if (one_has_arrived_.exchange(true)) {
        resume(task);
    } else if (task.is_cancelled()) {
        interrupt(Interruption::cancel);
    }
    return false;
}

void AsioWait::Arrive::operator()(AsioWait* wait) const noexcept {
    wait->has_ended_ = true;
    if (wait->one_has_arrived_.exchange(true)) resume(*wait->task_);
}

void AsioWait::interrupt(Interruption /*why*/) {
    if (!has_ended_) cancellation.emit(boost::asio::cancellation_type::all);
}

Error from_asio(Error error) {
    return error == std::errc::operation_canceled && current.task->is_cancelled() ? cut_short() : error;
}

}  // namespace detail
}  // namespace unpark
