#include "harness/load/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

#include "harness/workloads/wire/frame.hpp"
#include "harness/workloads/wire/pattern.hpp"

namespace harness::load {
namespace {

SizeMix request_sizes(Protocol protocol, const Params& params) {
    const bool applies = protocol != Protocol::http && protocol != Protocol::foreign_http;
    return applies ? params.size : SizeMix{{0, 1}};
}

SizeMix reply_sizes(Protocol protocol, const Params& params) {
    const bool applies = protocol == Protocol::rpc || protocol == Protocol::http;
    return applies ? params.reply_size : SizeMix{{0, 1}};
}

}  // namespace

Protocol protocol_of(std::string_view workload, bool foreign) {
    if (workload == "echo" || workload == "churn") return Protocol::echo;
    if (workload == "rpc") return Protocol::rpc;
    if (workload == "stream") return Protocol::stream;
    if (workload == "http") return foreign ? Protocol::foreign_http : Protocol::http;
    throw std::invalid_argument(fmt::format("{} is not a network workload", workload));
}

SizeMix reported_mix(Protocol protocol, const Params& params) {
    if (SizeMix mix = request_sizes(protocol, params); mix.size() > 1) return mix;
    if (SizeMix mix = reply_sizes(protocol, params); mix.size() > 1) return mix;
    return {};
}

RequestMaker::SizeChoice::SizeChoice(SizeMix mix) : mix_(std::move(mix)) {
    if (mix_.empty()) throw std::invalid_argument("a mix needs at least one size");
    std::vector<double> weights;
    for (const WeightedSize& size : mix_) {
        if (size.bytes > wire::max_payload_bytes) throw std::invalid_argument("a payload is at most 64 MiB");
        weights.push_back(size.weight);
    }
    weights_ = {weights.begin(), weights.end()};
}

RequestMaker::RequestMaker(Protocol protocol, const Params& params, std::uint64_t seed)
    : protocol_(protocol),
      size_(request_sizes(protocol, params)),
      reply_size_(reply_sizes(protocol, params)),
      service_time_(protocol == Protocol::rpc ? params.service_time : ServiceTime{}),
      random_(seed) {
    if (protocol == Protocol::echo && std::ranges::count(params.size, 0U, &WeightedSize::bytes) != 0) {
        throw std::invalid_argument("an echo of 0 bytes has no reply");
    }
}

Request RequestMaker::make(Clock::time_point started) {
    const std::uint32_t size = size_.draw(random_);
    const std::uint32_t reply_size = reply_size_.draw(random_);
    return {.started = started,
            .tag = static_cast<std::uint32_t>(random_()),
            .size = size_.bytes(size),
            .reply_size = protocol_ == Protocol::echo ? size_.bytes(size) : reply_size_.bytes(reply_size),
            .service_time_ns = draw_service_time_ns(),
            .size_class = size_.varies() ? size : reply_size};
}

std::uint32_t RequestMaker::draw_service_time_ns() {
    std::chrono::duration<double, std::nano> time = service_time_.time;
    switch (service_time_.shape) {
    case ServiceTime::Shape::fixed:
        break;
    case ServiceTime::Shape::exponential:
        time *= std::exponential_distribution()(random_);
        break;
    case ServiceTime::Shape::bimodal:
        if (std::bernoulli_distribution(service_time_.slow_share)(random_)) time = service_time_.slow;
        break;
    }
    return static_cast<std::uint32_t>(std::min<decltype(time)>(time, wire::max_service_time).count());
}

}  // namespace harness::load
