#include "harness/workloads/session/session.hpp"

#include <stdexcept>
#include <string>
#include <vector>

namespace harness {
namespace {

/// Never longer than the number of connections that were inside a request at once.
thread_local std::vector<std::unique_ptr<Exchange>> spare_exchanges;

}  // namespace

Service Service::of(std::string_view workload, const Params& params) {
    if (workload == "echo" || workload == "churn") return {Protocol::echo};
    if (workload == "rpc" || workload == "stream") return {Protocol::rpc};
    if (workload == "http")
        return {Protocol::http, static_cast<std::uint32_t>(params.reply_size.at(0).bytes)};
    throw std::invalid_argument(std::string(workload) + " is not a network workload");
}

void Session::received(std::string_view bytes) {
    if (!exchange_) {
        if (spare_exchanges.empty()) spare_exchanges.push_back(std::make_unique<Exchange>());
        exchange_ = std::move(spare_exchanges.back());
        spare_exchanges.pop_back();
        if (protocol_ == Service::Protocol::echo) exchange_->speak<std::monostate>();
        if (protocol_ == Service::Protocol::rpc) exchange_->speak<RpcProtocol>();
        if (protocol_ == Service::Protocol::http) exchange_->speak<HttpProtocol>(reply_size_);
    }
    exchange_->received(bytes);
}

void Session::rest() {
    finished_ = exchange_->finished();
    if (exchange_->is_at_rest()) spare_exchanges.push_back(std::move(exchange_));
}

}  // namespace harness
