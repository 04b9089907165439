#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace unpark {
class Recorder;
}

namespace harness {

/// One size of a weighted mix such as `64@99+100KiB@1`. A plain size is a mix of one.
struct WeightedSize {
    std::size_t bytes = 0;
    double weight = 1;
    bool operator==(const WeightedSize&) const = default;
};
using SizeMix = std::vector<WeightedSize>;

/// CPU time that the server burns on each `rpc` request.
struct ServiceTime {
    enum class Shape : std::uint8_t { fixed, exponential, bimodal };
    Shape shape = Shape::fixed;
    std::chrono::nanoseconds time{};  ///< The value, the mean, or the common mode.
    std::chrono::nanoseconds slow{};  ///< The rare mode of a bimodal time.
    double slow_share = 0;            ///< How often the rare mode is drawn, from 0 to 1.
    bool operator==(const ServiceTime&) const = default;
};

enum class Transport : std::uint8_t { tcp, unix_socket, udp };
enum class Arrival : std::uint8_t { even, poisson };
enum class Policy : std::uint8_t { balanced, latency, efficiency };

/// What one case varies, apart from its workload and back end.
struct Params {
    std::size_t connections = 64;
    std::size_t idle = 0;
    SizeMix size{{64, 1}};
    SizeMix reply_size{{64, 1}};
    ServiceTime service_time;
    std::size_t pipeline = 1;
    std::optional<double> rate;  ///< Requests a second over all connections; a closed loop without it.
    Arrival arrival = Arrival::even;
    Transport transport = Transport::tcp;
    std::size_t threads = 1;
    Policy policy = Policy::balanced;
    std::chrono::nanoseconds latency_budget = std::chrono::microseconds(500);
    std::shared_ptr<unpark::Recorder> recorder;  ///< Set by `unpark trace` alone, and never stored.
    bool operator==(const Params&) const = default;
};

}  // namespace harness
