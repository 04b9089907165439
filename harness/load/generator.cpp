#include "harness/load/generator.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <span>
#include <stdexcept>
#include <thread>
#include <utility>

#include "harness/load/client.hpp"
#include "unpark/runtime.hpp"

namespace harness {
namespace {

using load::Clock;

/// What the loading threads tell the calling one. Each wait throws the first failure as soon as there is one.
class Progress {
public:
    explicit Progress(std::size_t threads) : threads_(threads) {}

    void loading() {
        change([&] { ++loading_; });
    }
    void finished(LoadResult result) {
        change([&] { results_.push_back(std::move(result)); });
    }
    void failed(const std::exception_ptr& failure) {
        change([&] { failure_ = failure_ ? failure_ : failure; });
    }

    void await_loading() {
        wait(Clock::time_point::max(), [&] { return loading_ == threads_; });
    }
    void await_time(Clock::time_point time) {
        wait(time, [] { return false; });
    }
    const std::vector<LoadResult>& await_results() {
        wait(Clock::time_point::max(), [&] { return results_.size() == threads_; });
        return results_;
    }

private:
    void change(const std::function<void()>& action) {
        const std::scoped_lock lock(mutex_);
        action();
        changed_.notify_one();
    }

    void wait(Clock::time_point deadline, const std::function<bool()>& done) {
        std::unique_lock lock(mutex_);
        changed_.wait_until(lock, deadline, [&] { return failure_ || done(); });
        if (failure_) std::rethrow_exception(failure_);
    }

    std::size_t threads_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::size_t loading_ = 0;
    std::vector<LoadResult> results_;
    std::exception_ptr failure_;
};

LoadConfig effective(LoadConfig config) {
    Params& params = config.params;
    if (params.connections == 0 || params.pipeline == 0 || config.threads == 0 ||
        params.rate.value_or(1) <= 0) {
        throw std::invalid_argument("connections, pipeline, threads and rate must be positive");
    }
    if (config.workload == "churn") params.pipeline = 1;
    config.threads = std::min(config.threads, params.connections);
    return config;
}

/// By name, so that $UNPARK_BACKEND cannot change the instrument.
unpark::Runtime make_runtime() {
    auto runtime = unpark::Builder::current_thread().backend("uring").build();
    if (runtime) return std::move(*runtime);
    return unpark::Builder::current_thread().backend("epoll").build().value();
}

void run_client(const std::stop_token& stop, const load::Job& job, std::size_t thread, Progress& progress) {
    try {
        unpark::Runtime runtime = make_runtime();
        load::Client client(job, thread, [&] { progress.loading(); }, stop);
        LoadResult result = runtime.block_on(client.run());
        result.driver = runtime.backend();
        progress.finished(std::move(result));
    } catch (...) {
        progress.failed(std::current_exception());
    }
}

void announce(const std::function<void()>& event) {
    if (event) event();
}

}  // namespace

LoadResult generate_load(const LoadConfig& config, const LoadEvents& events) {
    load::Job job{.config = effective(config), .window = {}};
    Progress progress(job.config.threads);
    std::vector<std::jthread> threads;
    for (std::size_t thread = 0; thread < job.config.threads; ++thread) {
        threads.emplace_back(run_client, std::cref(job), thread, std::ref(progress));
    }

    progress.await_loading();
    progress.await_time(Clock::now() + config.warm_up);
    announce(events.warm);
    // The window's ends are when this thread got to run, so they agree with what the events measure.
    job.window.open();
    announce(events.window_opened);
    progress.await_time(job.window.opened() + config.window);
    job.window.close();
    announce(events.window_closed);
    job.window.stop_load();

    const std::vector<LoadResult>& results = progress.await_results();
    LoadResult total = results.front();
    for (const LoadResult& part : std::span(results).subspan(1)) {
        merge_rounds(total, part);
        if (part.driver != "uring") total.driver = part.driver;
    }
    return total;
}

}  // namespace harness
