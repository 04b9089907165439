#include "runtimes/io/descriptor.hpp"

#include "runtimes/core/scheduler.hpp"
#include "runtimes/core/system_call.hpp"

namespace unpark::detail {

/// The close of an abandoned descriptor, which nobody waits for. It holds the user's reference.
struct Descriptor::Closing : Operation, Pooled {
    struct Notice : Message {
        Closing* closing;
    };

    explicit Closing(Descriptor& abandoned) : owner(abandoned) {
        kind = Kind::close;
        complete = [](Operation& operation) {
            --current.worker->operations;
            ++current.worker->closes_ended;
            delete static_cast<Closing*>(&operation);
        };
    }
    Closing(const Closing&) = delete;
    ~Closing() { owner.release(); }

    void start() {
        if (owner.close(*this)) delete this;
    }

    Descriptor& owner;
    Notice notice{
        {nullptr, [](Message& message, Worker&) { static_cast<Notice&>(message).closing->start(); }}, this};
};

void Abandon::operator()(Descriptor* descriptor) const noexcept { descriptor->abandon(); }

Descriptor::~Descriptor() {
    if (number_ >= 0) sys::close(number_);
}

void Descriptor::release() {
    // Pairs with itself: every use comes before the delete.
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}

void Descriptor::abandon() {
    const bool is_open = number() >= 0;
    abandoned_.store(true, std::memory_order_relaxed);
    Worker* worker = worker_.load(std::memory_order_acquire);
    if (worker == nullptr || !is_open) return release();
    auto* closing = new Closing(*this);
    if (worker == current.worker) return closing->start();
    // The worker may free this descriptor, and its hold on the inbox, before post() returns.
    const SchedulerRef keep_alive = scheduler_;
    if (!worker->post(closing->notice)) delete closing;
}

Worker& Descriptor::bind(const TaskHeader& task) {
    if (Worker* bound = worker()) return *bound;
    Worker& chosen = current.worker->scheduler.home_for_sockets(task);
    Worker* other = nullptr;
    if (!worker_.compare_exchange_strong(other, &chosen, std::memory_order_acq_rel)) return *other;
    scheduler_ = &chosen.scheduler;
    chosen.sockets.fetch_add(1, std::memory_order_relaxed);
    return chosen;
}

void Descriptor::withdraw(Request& request) {
    Operation* before = last_queued_;
    while (before->next != &request) before = before->next;
    before->next = request.next;
    if (last_queued_ == &request) last_queued_ = before != &request ? before : nullptr;
}

void Descriptor::start_queued_writes() {
    while (!writing_ && last_queued_ != nullptr) {
        auto& oldest = static_cast<Request&>(*last_queued_->next);
        withdraw(oldest);
        oldest.next = nullptr;
        writing_ = !(number() < 0 ? oldest.fail(ECANCELED) : oldest.submit());
        if (!writing_) current.worker->wake(*oldest.task_);
    }
}

/// True if the close has ended already.
bool Descriptor::close(Operation& operation) {
    Worker& worker = *current.worker;
    operation.descriptor = number_.exchange(-1, std::memory_order_relaxed);
    if (operation.descriptor < 0) return true;
    worker.sockets.fetch_sub(1, std::memory_order_relaxed);
    if (attached_ && worker.driver ? worker.driver->start(operation) : operation.attempt()) return true;
    ++worker.operations;
    ++worker.closes_started;
    return false;
}

}  // namespace unpark::detail
