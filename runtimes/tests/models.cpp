// Runs the real lock-free headers under Relacy, which tries thread schedules and the stale reads that the C++
// memory model allows. Each model must pass as the code stands, and fail with any one of the listed orderings
// made relaxed. Relacy takes over the allocator, so this is a program of its own.

#include <array>
#include <cstdio>
#include <initializer_list>
#include <source_location>
#include <sstream>
#include <string_view>

#include "runtimes/core/inbox.hpp"
#include "runtimes/core/steal_queue.hpp"
#include "unpark/detail/task_state.hpp"

// Last, because it redefines keywords.
#include <relacy/relacy.hpp>
#undef memory_order_relaxed
#undef memory_order_acquire
#undef memory_order_release
#undef memory_order_acq_rel

namespace {

using Where = std::source_location;

/// Every atomic operation of one kind in one function.
struct Site {
    std::string_view function;
    std::string_view operation;
};
Site weakened;

rl::debug_info info(Where where = Where::current()) {
    return {where.function_name(), where.file_name(), where.line()};
}

rl::memory_order checked(std::memory_order order, std::string_view operation, Where where) {
    if (operation == weakened.operation &&
        std::string_view(where.function_name()).find(weakened.function) != std::string_view::npos) {
        return rl::mo_relaxed;
    }
    switch (order) {
    case std::memory_order_relaxed:
        return rl::mo_relaxed;
    case std::memory_order_acquire:
        return rl::mo_acquire;
    case std::memory_order_release:
        return rl::mo_release;
    case std::memory_order_acq_rel:
        return rl::mo_acq_rel;
    default:
        return rl::mo_seq_cst;
    }
}

struct CheckedAtomics {
    template <class T>
    class Atomic {
    public:
        using Order = std::memory_order;

        Atomic(T value = {}) { atomic_.store(value, rl::mo_relaxed, info()); }

        T load(Order order, Where at = Where::current()) const {
            return atomic_.load(checked(order, "load", at), info(at));
        }
        void store(T value, Order order, Where at = Where::current()) {
            atomic_.store(value, checked(order, "store", at), info(at));
        }
        T exchange(T value, Order order, Where at = Where::current()) {
            return atomic_(info(at)).exchange(value, checked(order, "exchange", at));
        }
        T fetch_add(T value, Order order, Where at = Where::current()) {
            return atomic_(info(at)).fetch_add(value, checked(order, "fetch", at));
        }
        T fetch_sub(T value, Order order, Where at = Where::current()) {
            return atomic_(info(at)).fetch_sub(value, checked(order, "fetch", at));
        }
        bool compare_exchange_weak(T& old, T value, Order won, Order lost, Where at = Where::current()) {
            return atomic_(info(at)).compare_exchange_weak(old, value, checked(won, "compare", at),
                                                           checked(lost, "compare", at));
        }
        bool compare_exchange_strong(T& old, T value, Order won, Order lost, Where at = Where::current()) {
            return atomic_(info(at)).compare_exchange_strong(old, value, checked(won, "compare", at),
                                                             checked(lost, "compare", at));
        }

    private:
        rl::atomic<T> atomic_;
    };

    static void pause() { rl::yield(1, info()); }
};

/// Plain memory. Relacy reports two accesses that nothing orders, if one is a write.
template <class T>
class Plain {
public:
    Plain() { *this = T(); }
    Plain& operator=(T value) {
        value_(info()) = value;
        return *this;
    }
    operator T() const { return value_(info()); }

private:
    rl::var<T> value_;
};

/// Stands for the kernel's part in a wake, and orders nothing.
class Event {
public:
    void signal() { count_.fetch_add(1, std::memory_order_relaxed); }
    void wait() {
        while (count_.exchange(0, std::memory_order_relaxed) == 0) CheckedAtomics::pause();
    }

private:
    CheckedAtomics::Atomic<int> count_;
};

/// Two threads post while the owner parks, unparks and closes. No wake is lost, every accepted letter is
/// read, and nobody touches the Driver before it is set up or after it is gone.
struct Parking : rl::test_suite<Parking, 3> {
    struct Letter {
        Plain<Letter*> next;
        Plain<bool> is_written;
    };

    void thread(unsigned index) {
        if (index == letters.size()) return own();
        letters[index].is_written = true;
        accepted += inbox.post(letters[index], [this] {
            RL_ASSERT(has_driver);
            event.signal();
        });
    }

    void own() {
        has_driver = true;
        for (const unsigned awaited = rl::rand(3); received < awaited; read_mail()) {
            if (!inbox.try_park()) continue;
            if (rl::rand(4) != 0) event.wait();  // Otherwise I/O ends the sleep.
            inbox.unpark();
        }
        while (!inbox.close()) read_mail();
        has_driver = false;
    }

    void read_mail() {
        for (Letter* letter = inbox.take(); letter != nullptr; letter = letter->next, ++received) {
            RL_ASSERT(letter->is_written);
        }
    }

    void after() const { RL_ASSERT(received == accepted); }

    unpark::detail::Inbox<Letter, CheckedAtomics> inbox;
    std::array<Letter, 2> letters;
    Plain<bool> has_driver;
    Event event;
    unsigned accepted = 0;
    unsigned received = 0;
};

/// A task finishes while its handle joins or detaches and a third thread cancels. The outcome and the joiner
/// are seen whole, the runtime outlives the cancel, and the header is freed once, after every use.
struct Finishing : rl::test_suite<Finishing, 3> {
    using State = unpark::detail::TaskState<CheckedAtomics>;

    void before() {
        has_runtime = true;
        state.retain();
    }

    void thread(unsigned index) {
        if (index == 0) return finish();
        index == 1 ? join() : cancel();
        RL_ASSERT(!is_freed);
        if (state.release()) free_header();
    }

    void finish() {
        has_outcome = true;
        const State::Finish next = state.finish();
        has_runtime = false;
        if (next == State::Finish::free) free_header();
        if (next != State::Finish::notify) return;
        RL_ASSERT(has_joiner);
        notices.post(info());
    }

    void join() {
        const unsigned way = rl::rand(4);
        if (way == 0) return;
        if (way == 1) {
            while (!state.is_finished()) CheckedAtomics::pause();
        } else {
            has_joiner = true;
            if (state.watch()) {
                if (way == 2 && state.unwatch()) return;
                notices.wait(info());
            }
        }
        RL_ASSERT(has_outcome);
    }

    void cancel() {
        if (!state.begin_cancel()) return;
        RL_ASSERT(has_runtime);
        state.end_cancel();
    }

    void free_header() {
        RL_ASSERT(!is_freed);
        is_freed = true;
        has_outcome = false;
        has_joiner = false;
    }

    void after() const { RL_ASSERT(is_freed); }

    /// The joiner's own way back to its thread.
    struct Notices {
        void post(const rl::debug_info& at) { sent.store(1, rl::mo_release, at); }
        void wait(const rl::debug_info& at) const {
            while (sent.load(rl::mo_acquire, at) == 0) CheckedAtomics::pause();
        }
        rl::atomic<int> sent{0};
    };

    State state;
    Notices notices;
    Plain<bool> has_runtime;
    Plain<bool> has_outcome;
    Plain<bool> has_joiner;
    Plain<bool> is_freed;
};

/// An owner fills a queue of four, across the wrap of its indices, while two thieves steal from it and from
/// each other. Each task runs once, and sees what its spawner wrote.
struct Stealing : rl::test_suite<Stealing, 3> {
    using Task = Plain<int>;
    using Queue = unpark::detail::StealQueue<Task, CheckedAtomics>;
    static constexpr int spawned = 1;
    static constexpr int done = 2;
    static constexpr std::uint32_t near_wrap = UINT32_MAX - 1;

    void thread(unsigned index) {
        Queue& own = queues[index];
        if (index == 0) spawn_all();
        for (int attempt = 0; attempt < 2; ++attempt) {
            while (run(own.pop())) {
            }
            queues[(index + 1 + rl::rand(2)) % 3].steal_into(own);
        }
        while (run(own.pop())) {
        }
    }

    void spawn_all() {
        for (Task& task : tasks) {
            task = spawned;
            while (!queues[0].push(&task)) {
                run(queues[0].pop());
                CheckedAtomics::pause();
            }
        }
    }

    static bool run(Task* task) {
        if (task == nullptr) return false;
        RL_ASSERT(*task == spawned);
        *task = done;
        return true;
    }

    void after() const {
        for (const Task& task : tasks) RL_ASSERT(task == done);
    }

    std::array<Queue, 3> queues{Queue(4, near_wrap), Queue(4, near_wrap), Queue(4, near_wrap)};
    std::array<Task, 7> tasks;
};

/// Relacy's schedules follow from the iteration's number, so a failure repeats.
template <class Model>
bool holds(Site site, std::ostream& history) {
    weakened = site;
    rl::test_params parameters;
    parameters.iteration_count = 100'000;
    parameters.output_stream = parameters.progress_stream = &history;
    return rl::simulate<Model>(parameters);
}

template <class Model>
bool check(const char* name, std::initializer_list<Site> needed) {
    std::ostream nowhere(nullptr);
    bool passed = holds<Model>({}, std::cout);
    for (const Site& site : needed) {
        const bool is_caught = !holds<Model>(site, nowhere);
        std::cout << name << ": a relaxed " << site.operation << " in " << site.function
                  << (is_caught ? ") is caught\n" : ") is NOT CAUGHT\n");
        passed &= is_caught;
    }
    return passed;
}

}  // namespace

int main() {
    bool passed = check<Parking>("inbox", {{"post(", "compare"},
                                           {"post(", "fetch"},
                                           {"take(", "exchange"},
                                           {"replace(", "compare"},
                                           {"close(", "load"}});
    passed &= check<Finishing>("task state", {{"::finish(", "compare"},
                                              {"is_finished(", "load"},
                                              {"change_unless(", "compare"},
                                              {"change_unless(", "load"},
                                              {"end_cancel(", "fetch"},
                                              {"release(", "load"},
                                              {"release(", "fetch"}});
    passed &= check<Stealing>("steal queue",
                              {{"push(", "store"}, {"steal_into(", "load"}, {"steal_into(", "store"}});
    return passed ? 0 : 1;
}
