#pragma once

#include <atomic>
#include <cstdint>

#include "unpark/address.hpp"
#include "unpark/clock.hpp"

namespace unpark::soak {

struct Tally {
    std::atomic<std::uint64_t> bytes = 0;  ///< Echoed and checked.
    std::atomic<std::uint64_t> exchanges = 0;
    std::atomic<std::uint64_t> cancelled_reads = 0;
    std::atomic<std::uint64_t> stalls = 0;
    std::atomic<std::uint64_t> resets = 0;
    std::atomic<std::uint64_t> half_closes = 0;
};

/// One client of an echo server, which misbehaves at random until `end`. It throws at a wrong byte, an error
/// or a reply that takes half a minute.
Task<> run_client(Address server, unsigned seed, Instant end, Tally& tally);

}  // namespace unpark::soak
