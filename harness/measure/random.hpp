#pragma once

#include <cstdint>
#include <limits>

namespace harness {

/// SplitMix64. A draw costs about a nanosecond, so it can sit inside a measured operation, and it is
/// short enough for a peer in another language to draw the same inputs. Works with <random>.
class Random {
public:
    using result_type = std::uint64_t;

    explicit Random(std::uint64_t seed) : state_(seed) {}

    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

    result_type operator()() {
        std::uint64_t value = state_ += 0x9e3779b97f4a7c15;
        value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
        value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
        return value ^ (value >> 31U);
    }

    /// From zero up to, but not including, `bound`.
    std::uint32_t below(std::uint32_t bound) {
        return static_cast<std::uint32_t>((((*this)() >> 32U) * bound) >> 32U);
    }

private:
    std::uint64_t state_;
};

}  // namespace harness
