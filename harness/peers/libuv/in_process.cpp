// Results are checked outside the callbacks, or caught inside them: an exception must not cross libuv.

#include <array>
#include <exception>
#include <utility>

#include "harness/peers/libuv/libuv.hpp"
#include "harness/workloads/in_process/definition.hpp"

namespace harness::peers::uv {
namespace {

using namespace definition;

class Guarded : public InProcess {
protected:
    /// Runs a callback's work. Its failure is kept for rethrow(), and is the false result.
    template <class Work>
    bool guarded(Work work) {
        try {
            work();
        } catch (...) {
            failure_ = std::current_exception();
        }
        return !failure_;
    }

    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    std::exception_ptr failure_;
};

class Wake final : public Guarded {
public:
    Wake() {
        async_.data = this;
        check(uv_async_init(loop_.get(), &async_, [](uv_async_t* async) { owner<Wake>(async).woken(); }),
              "uv_async_init");
    }

    std::uint64_t run(std::uint64_t operations, Histogram& latency) override {
        latency_ = &latency;
        const std::uint64_t count = left_ = groups(operations, 1);
        thread_.request();
        loop_.run();
        rethrow();
        return count;
    }

private:
    void woken() {
        const bool right = guarded([this] { latency_->record(thread_.acknowledge()); });
        if (right && --left_ > 0) return thread_.request();
        uv_stop(loop_.get());
    }

    uv_async_t async_{};
    Histogram* latency_ = nullptr;
    std::uint64_t left_ = 0;
    EventLoop loop_;
    WakingThread thread_{[this] { uv_async_send(&async_); }};
};

class TimerReset final : public InProcess {
public:
    TimerReset() {
        loop_.get()->data = this;
        for (uv_timer_t& timer : timers_) {
            uv_timer_init(loop_.get(), &timer);
            move(timer, moves_.delay());
        }
    }

    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        uv_update_time(loop_.get());
        for (std::uint64_t done = 0; done < operations; ++done) {
            uv_timer_t& timer = timers_[moves_.index()];
            move(timer, moves_.delay());
        }
        move(timers_.front(), {});
        loop_.run();
        check_equal("timers fired", std::exchange(fired_, 0), 1);
        move(timers_.front(), moves_.delay());
        return operations;
    }

private:
    static void move(uv_timer_t& timer, std::chrono::milliseconds delay) {
        const auto fire = [](uv_timer_t* fired) {
            ++owner<TimerReset>(fired->loop).fired_;
            uv_stop(fired->loop);
        };
        uv_timer_start(&timer, fire, delay.count(), 0);
    }

    std::vector<uv_timer_t> timers_{timer_count};
    TimerMoves moves_;
    std::uint64_t fired_ = 0;
    EventLoop loop_;
};

class Pool final : public InProcess {
public:
    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        count_ = groups(operations, 1);
        number_ = sum_ = 0;
        submitter_ = std::this_thread::get_id();
        submit();
        loop_.run();
        check_sum(sum_, count_);
        return count_;
    }

private:
    void submit() {
        job_.data = this;
        uv_queue_work(
            loop_.get(), &job_,
            [](uv_work_t* job) {
                auto& self = owner<Pool>(job);
                self.result_ = pool_job(self.number_, self.submitter_);
            },
            [](uv_work_t* job, int) {
                auto& self = owner<Pool>(job);
                self.sum_ += self.result_;
                if (++self.number_ < self.count_) self.submit();
            });
    }

    uv_work_t job_{};
    std::thread::id submitter_;
    std::uint64_t count_ = 0;
    std::uint64_t number_ = 0;
    std::uint64_t result_ = 0;
    std::uint64_t sum_ = 0;
    EventLoop loop_;
};

class File final : public Guarded {
public:
    File() {
        loop_.get()->data = this;
        for (std::size_t index = 0; index < file_readers; ++index)
            readers_[index].random = Random(input_seed + index);
    }

    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        const std::uint64_t each = groups(operations, file_readers);
        for (Reader& reader : readers_) {
            reader.left = each;
            read(reader);
        }
        loop_.run();
        rethrow();
        return each * file_readers;
    }

private:
    struct Reader {
        uv_fs_t request{};
        Random random{0};
        std::uint64_t offset = 0;
        std::uint64_t left = 0;
        std::array<char, file_block_bytes> block{};
    };

    void read(Reader& reader) {
        reader.offset = TestFile::random_offset(reader.random);
        reader.request.data = &reader;
        const uv_buf_t buffer = uv_buf_init(reader.block.data(), reader.block.size());
        uv_fs_read(loop_.get(), &reader.request, file_.descriptor(), &buffer, 1,
                   static_cast<std::int64_t>(reader.offset),
                   [](uv_fs_t* request) { owner<File>(request->loop).finish(owner<Reader>(request)); });
    }

    void finish(Reader& reader) {
        const auto count = static_cast<int>(reader.request.result);
        uv_fs_req_cleanup(&reader.request);
        const bool right = guarded([&] {
            check(count, "uv_fs_read");
            TestFile::check(std::as_bytes(std::span(reader.block)).first(count), reader.offset);
        });
        if (right && --reader.left > 0) read(reader);
    }

    TestFile file_;
    std::array<Reader, file_readers> readers_;
    EventLoop loop_;
};

class Idle final : public InProcess {
public:
    Idle() {
        sockaddr_in address{};
        uv_ip4_addr("127.0.0.1", 0, &address);
        uv_tcp_init(loop_.get(), &listener_);
        check(uv_tcp_bind(&listener_, as<sockaddr>(address), 0), "uv_tcp_bind");
        check(uv_listen(as<uv_stream_t>(listener_), 1, [](uv_stream_t*, int) {}), "uv_listen");
        uv_timer_init(loop_.get(), &timer_);
    }

    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        // libuv's clock counts whole milliseconds, so a timer can be early by part of one.
        for (const auto deadline = Clock::now() + idle_length(operations); Clock::now() < deadline;) {
            const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
            uv_update_time(loop_.get());
            uv_timer_start(
                &timer_, [](uv_timer_t* timer) { uv_stop(timer->loop); }, std::max(left, idle_time).count(),
                0);
            loop_.run();
        }
        return operations;
    }

private:
    uv_tcp_t listener_{};
    uv_timer_t timer_{};
    EventLoop loop_;
};

}  // namespace

std::unique_ptr<InProcess> in_process(const Workload& workload, const Params&) {
    if (workload.name == "wake") return std::make_unique<Wake>();
    if (workload.name == "timer-reset") return std::make_unique<TimerReset>();
    if (workload.name == "pool") return std::make_unique<Pool>();
    if (workload.name == "file") return std::make_unique<File>();
    if (workload.name == "idle") return std::make_unique<Idle>();
    throw std::invalid_argument("libuv has no counterpart of " + workload.name);
}

}  // namespace harness::peers::uv
