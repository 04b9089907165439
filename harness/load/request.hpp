#pragma once

#include <chrono>
#include <cstdint>
#include <random>
#include <string_view>

#include "harness/measure/random.hpp"
#include "harness/plan/params.hpp"

namespace harness::load {

using Clock = std::chrono::steady_clock;

/// What goes over a connection. `churn` speaks `echo`.
enum class Protocol : std::uint8_t { echo, rpc, stream, http, foreign_http };

/// Throws std::invalid_argument for a name that is not a network workload's.
Protocol protocol_of(std::string_view workload, bool foreign);

/// The mix that latency is broken down by: `--size`, or `--reply-size` where only that is a mix or applies.
/// Empty where there is one size.
SizeMix reported_mix(Protocol protocol, const Params& params);

/// All that is needed to write a request and to check its reply.
struct Request {
    Clock::time_point started;  ///< Latency counts from here.
    std::uint32_t tag = 0;
    std::uint32_t size = 0;
    std::uint32_t reply_size = 0;
    std::uint32_t service_time_ns = 0;
    std::uint32_t size_class = 0;  ///< Its place in reported_mix().
};

/// Draws requests. The same seed gives the same ones, whatever the server does.
class RequestMaker {
public:
    /// Throws std::invalid_argument for a size that the protocol cannot carry.
    RequestMaker(Protocol protocol, const Params& params, std::uint64_t seed);

    Request make(Clock::time_point started);

private:
    class SizeChoice {
    public:
        explicit SizeChoice(SizeMix mix);
        [[nodiscard]] bool varies() const { return mix_.size() > 1; }
        std::uint32_t draw(Random& random) { return varies() ? weights_(random) : 0; }
        [[nodiscard]] std::uint32_t bytes(std::uint32_t choice) const {
            return static_cast<std::uint32_t>(mix_[choice].bytes);
        }

    private:
        SizeMix mix_;
        std::discrete_distribution<std::uint32_t> weights_;
    };

    std::uint32_t draw_service_time_ns();

    Protocol protocol_;
    SizeChoice size_;
    SizeChoice reply_size_;
    ServiceTime service_time_;
    Random random_;
};

}  // namespace harness::load
