#include <sched.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "runtimes/core/scheduler.hpp"
#include "unpark/runtime.hpp"

namespace unpark {
namespace {

constexpr std::size_t most_workers = 1024;
constexpr unsigned largest_limit = 32768;

bool is_valid(const detail::Options& options) {
    const auto is_limit = [](unsigned size) { return std::has_single_bit(size) && size <= largest_limit; };
    return options.workers >= 1 && options.workers <= (options.own_threads ? most_workers : 1) &&
           options.blocking_threads >= 1 && options.latency_budget > Duration::zero() &&
           options.latency_budget <= std::chrono::seconds(1) && is_limit(options.limits.ring_entries) &&
           is_limit(options.limits.ring_buffers) && is_limit(options.limits.run_queue);
}

/// Makes all the workers, or none.
Error make_workers(detail::Scheduler& scheduler) {
    const detail::Options& options = scheduler.options;
    for (std::size_t index = 0; index < options.workers; ++index) {
        auto driver =
            options.driver ? options.driver(options.limits) : make_driver(options.backend, options.limits);
        if (!driver) {
            scheduler.workers.clear();
            return driver.error();
        }
        scheduler.workers.push_back(std::make_unique<detail::Worker>(scheduler, index, std::move(*driver)));
    }
    return {};
}

Error choose_backend_and_make_workers(detail::Scheduler& scheduler) {
    std::string& backend = scheduler.options.backend;
    if (!backend.empty() || scheduler.options.driver) return make_workers(scheduler);
    const char* named = std::getenv("UNPARK_BACKEND");
    if (named != nullptr && *named != '\0') {
        backend = named;
        return make_workers(scheduler);
    }
    backend = "uring";
    scheduler.fallback_reason = make_workers(scheduler);
    if (!scheduler.fallback_reason) return {};
    backend = "epoll";
    return make_workers(scheduler);
}

}  // namespace

Builder Builder::multi_thread() {
    cpu_set_t allowed{};
    ::sched_getaffinity(0, sizeof allowed, &allowed);
    Builder builder;
    builder.options_.own_threads = true;
    builder.options_.workers = static_cast<std::size_t>(std::max(CPU_COUNT(&allowed), 1));
    return builder;
}

Result<Runtime> Builder::build() const {
    if (!is_valid(options_)) return Errc::bad_option;
    const detail::SchedulerRef scheduler(new detail::Scheduler(options_));
    Runtime runtime(scheduler);
    if (const Error error = choose_backend_and_make_workers(*scheduler)) return error;
    if (const Error error = scheduler->start_threads()) return error;
    return runtime;
}

}  // namespace unpark
