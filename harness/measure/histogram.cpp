#include "harness/measure/histogram.hpp"

#include <cmath>
#include <stdexcept>

namespace harness {

unsigned Histogram::shift_of(std::size_t index) {
    return static_cast<unsigned>(std::max<std::size_t>(index >> precision_bits, 1) - 1);
}

std::uint64_t Histogram::lowest_of(std::size_t index) {
    const unsigned shift = shift_of(index);
    return (index - (std::size_t{shift} << precision_bits)) << shift;
}

Histogram Histogram::from_bins(std::span<const Bin> bins, std::uint64_t max_ns) {
    Histogram histogram;
    for (const Bin& bin : bins) histogram.record(bin.lowest_ns, bin.count);
    if (histogram.empty()) return histogram;
    if (index_of(max_ns) != index_of(histogram.max_ns_)) {
        throw std::invalid_argument("a histogram's maximum is not in its highest bin");
    }
    histogram.max_ns_ = max_ns;
    return histogram;
}

void Histogram::merge(const Histogram& other) {
    counts_.resize(std::max(counts_.size(), other.counts_.size()));
    for (std::size_t index = 0; index < other.counts_.size(); ++index) counts_[index] += other.counts_[index];
    count_ += other.count_;
    max_ns_ = std::max(max_ns_, other.max_ns_);
}

std::optional<std::uint64_t> Histogram::quantile(double share) const {
    if (empty()) return std::nullopt;
    // 99.9% of 5,000 is a hair above 4,995 in binary.
    constexpr double tolerance = 1e-14;
    const double rank = std::max(1.0, std::ceil((1 - tolerance) * share * static_cast<double>(count_)));
    if (rank >= static_cast<double>(count_)) return max_ns_;

    std::size_t index = 0;
    std::uint64_t seen = counts_[0];
    while (static_cast<double>(seen) < rank) seen += counts_[++index];
    const std::uint64_t half_width = (std::uint64_t{1} << shift_of(index)) / 2;
    return std::min(lowest_of(index) + half_width, max_ns_);
}

std::vector<Histogram::Bin> Histogram::bins() const {
    std::vector<Bin> bins;
    for (std::size_t index = 0; index < counts_.size(); ++index) {
        if (counts_[index] != 0) bins.push_back({lowest_of(index), counts_[index]});
    }
    return bins;
}

}  // namespace harness
