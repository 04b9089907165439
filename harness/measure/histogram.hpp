#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace harness {

/// Durations in nanoseconds, counted in log-linear bins: exact below 256 ns, and less than 0.8% wide above.
/// The count and the maximum are exact. Memory depends on the largest sample alone, and stays under 128 KiB.
class Histogram {
public:
    struct Bin {
        std::uint64_t lowest_ns = 0;  ///< The smallest value that falls in the bin.
        std::uint64_t count = 0;
        bool operator==(const Bin&) const = default;
    };

    /// The inverse of bins() and max(). Throws std::invalid_argument if `max_ns` is not in the highest bin.
    static Histogram from_bins(std::span<const Bin> bins, std::uint64_t max_ns);

    void record(std::uint64_t value_ns, std::uint64_t times = 1) {
        if (times == 0) return;
        const std::size_t index = index_of(value_ns);
        if (index >= counts_.size()) counts_.resize(index + 1);
        counts_[index] += times;
        count_ += times;
        max_ns_ = std::max(max_ns_, value_ns);
    }

    /// A negative duration counts as zero.
    void record(std::chrono::nanoseconds value) {
        record(static_cast<std::uint64_t>(std::max(value, std::chrono::nanoseconds::zero()).count()));
    }

    void merge(const Histogram& other);

    [[nodiscard]] std::uint64_t count() const { return count_; }
    [[nodiscard]] bool empty() const { return count_ == 0; }
    /// The largest sample in nanoseconds; zero without any.
    [[nodiscard]] std::uint64_t max() const { return max_ns_; }
    /// The smallest sample that `share` (0 to 1) of all samples do not exceed, within 0.4%.
    [[nodiscard]] std::optional<std::uint64_t> quantile(double share) const;
    /// The bins that hold a sample, in ascending order.
    [[nodiscard]] std::vector<Bin> bins() const;

    bool operator==(const Histogram&) const = default;

private:
    /// Each doubling is cut into 2^7 bins.
    static constexpr unsigned precision_bits = 7;

    static std::size_t index_of(std::uint64_t value_ns) {
        const auto shift = static_cast<unsigned>(std::bit_width(value_ns >> (precision_bits + 1)));
        return (std::size_t{shift} << precision_bits) + (value_ns >> shift);
    }
    static unsigned shift_of(std::size_t index);
    static std::uint64_t lowest_of(std::size_t index);

    std::vector<std::uint64_t> counts_;  ///< Ends at the bin of the largest sample.
    std::uint64_t count_ = 0;
    std::uint64_t max_ns_ = 0;
};

}  // namespace harness
