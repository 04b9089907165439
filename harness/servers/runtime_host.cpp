#include "harness/servers/runtime_host.hpp"

#include <stdexcept>

#include "harness/servers/support.hpp"
#include "harness/workloads/builder.hpp"

namespace harness {
namespace {

template <class T>
T value_of(unpark::Result<T> result) {
    if (!result) throw std::runtime_error(result.error().message());
    return std::move(*result);
}

}  // namespace

RuntimeHost::RuntimeHost(const std::string& driver, const ServerConfig& config, ServerStyle style)
    : socket_(config.socket), runtime_(value_of(builder_for(driver, config.params).build())) {
    if (config.params.transport == Transport::udp) {
        for (std::size_t worker = 0; worker < runtime_.workers(); ++worker) {
            auto socket = value_of(unpark::UdpSocket::adopt(duplicate(socket_.get()).release()));
            runtime_.spawn_on(worker, style.echo_datagrams(std::move(socket)));
        }
    } else {
        const Service service = Service::of(config.workload, config.params);
        runtime_.spawn_on(
            0, style.accept_connections(value_of(unpark::Listener::adopt(socket_.release())), service));
    }
    // A runtime with one worker runs on the thread that blocks on it.
    thread_ = std::jthread([this] {
        runtime_.block_on(stop_.wait());
        runtime_.shutdown();
    });
}

RuntimeHost::~RuntimeHost() { stop_.reset(unpark::Instant{}); }

LoopCounts RuntimeHost::counts() const { return counts_of(runtime_); }

std::optional<std::string> driver_refusal(const std::string& driver) {
    const auto runtime = unpark::Builder::current_thread().backend(driver).build();
    if (runtime) return std::nullopt;
    return runtime.error().message();
}

}  // namespace harness
