#pragma once

#include <cstdint>

#include "unpark/operation.hpp"

namespace unpark::detail {

/// What a request was for. It fills the low bits of the request's tag, which comes back with each completion.
/// The rest of the tag is an Operation's address, or a descriptor.
enum Purpose : std::uint8_t {
    single_shot,
    multishot_receive,
    multishot_accept,
    wake_event,
    failed_stop,
    ignored,
};
inline constexpr unsigned purpose_bits = 3;

inline std::uint64_t tag_of(const Operation& operation) {
    return reinterpret_cast<std::uintptr_t>(&operation);
}
inline std::uint64_t tag_of(int descriptor, Purpose purpose) {
    return (static_cast<std::uint64_t>(descriptor) << purpose_bits) | purpose;
}

inline Purpose purpose_of(std::uint64_t tag) {
    return static_cast<Purpose>(tag & ((1U << purpose_bits) - 1));
}
inline Operation& operation_of(std::uint64_t tag) { return *reinterpret_cast<Operation*>(tag); }
inline int descriptor_of(std::uint64_t tag) { return static_cast<int>(tag >> purpose_bits); }

}  // namespace unpark::detail
