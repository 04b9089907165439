#pragma once

#include <deque>
#include <stop_token>
#include <thread>
#include <vector>

#include "harness/servers/backend.hpp"
#include "harness/servers/descriptor.hpp"
#include "harness/servers/support.hpp"
#include "harness/workloads/session/session.hpp"

namespace harness::peers {

/// A server of one Loop for each thread. The first Loop accepts for all; over UDP they all receive.
///
/// A Loop is made from the list that it joins and the Service. It has `accept_on(socket, transport)`,
/// `run()`, a `stop()` for other threads and, where it can, `echo_on(socket)`, `turns` and `syscalls`. The
/// socket is non-blocking, and only lent.
template <class Loop>
class LoopServer final : public Server {
public:
    explicit LoopServer(const ServerConfig& config) : socket_(config.socket) {
        make_nonblocking(socket_.get());
        const Service service = Service::of(config.workload, config.params);
        for (std::size_t index = 0; index < config.params.threads; ++index)
            loops_.emplace_back(loops_, service);

        if (config.params.transport != Transport::udp) {
            loops_.front().accept_on(socket_.get(), config.params.transport);
        } else if constexpr (requires(Loop loop) { loop.echo_on(0); }) {
            for (Loop& loop : loops_) loop.echo_on(socket_.get());
        }
        for (Loop& loop : loops_) {
            threads_.emplace_back([&loop](const std::stop_token& token) {
                const std::stop_callback on_stop(token, [&loop] { loop.stop(); });
                loop.run();
            });
        }
    }

    [[nodiscard]] LoopCounts counts() const override {
        LoopCounts total;
        if constexpr (requires { &Loop::turns; }) {
            total = {0, 0};
            for (const Loop& loop : loops_) {
                *total.loop_turns += loop.turns.get();
                *total.syscalls += loop.syscalls.get();
            }
        }
        return total;
    }

private:
    Descriptor socket_;
    std::deque<Loop> loops_;
    std::vector<std::jthread> threads_;
};

}  // namespace harness::peers
