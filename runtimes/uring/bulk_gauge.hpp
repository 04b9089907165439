#pragma once

#include <cstdint>
#include <utility>

#include "unpark/chunk.hpp"

namespace unpark::detail {

/// Tells whether a connection carries bulk data. That is faster by direct calls, one buffer at a time: what
/// the ring reads ahead, or holds back for its next batch, leaves the cache, which costs more than a call.
class BulkGauge {
public:
    /// Takes the result of a receive. A full buffer begins the bulk if it is the first, or the second in a
    /// row. A few other results end it.
    void note(std::int64_t received) {
        const Fill fill = received == Buffer::capacity ? Fill::full : Fill::partial;
        if (std::exchange(last_, fill) != Fill::partial && fill == Fill::full) {
            reads_left_ = reads_after_bulk;
        } else if (reads_left_ != 0) {
            --reads_left_;
        }
    }

    [[nodiscard]] bool is_bulk() const { return reads_left_ != 0; }
    /// Also true before the first receive. Reading ahead at the start of a bulk transfer leaves TCP with a
    /// smaller receive window for the rest of it.
    [[nodiscard]] bool may_be_bulk() const { return is_bulk() || last_ == Fill::unknown; }

private:
    enum class Fill : std::uint8_t { unknown, partial, full };
    static constexpr std::uint8_t reads_after_bulk = 8;

    std::uint8_t reads_left_ = 0;
    Fill last_ = Fill::unknown;
};

}  // namespace unpark::detail
