#pragma once

#include <cstdint>
#include <utility>

#include "unpark/chunk.hpp"

namespace unpark::detail {

/// Tells whether a connection carries bulk data. That is faster by direct calls, one buffer at a time: what
/// the ring reads ahead, or holds back for its next batch, leaves the cache, which costs more than a call.
class BulkGauge {
public:
    /// Takes the result of a receive. Two full buffers in a row begin the bulk, and a few short ones end it.
    void note(std::int64_t received) {
        const bool is_full = received == Buffer::capacity;
        if (std::exchange(was_full_, is_full) && is_full) {
            reads_left_ = reads_after_bulk;
        } else if (reads_left_ != 0) {
            --reads_left_;
        }
    }

    [[nodiscard]] bool is_bulk() const { return reads_left_ != 0; }

private:
    static constexpr std::uint8_t reads_after_bulk = 8;

    std::uint8_t reads_left_ = 0;
    bool was_full_ = false;
};

}  // namespace unpark::detail
