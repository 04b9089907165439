#pragma once

#include <boost/endian/arithmetic.hpp>
#include <chrono>
#include <string_view>

/// The frames of `rpc` and `stream`. Each is a header, then a payload: the pattern from the header's tag on.
namespace harness::wire {

inline constexpr std::chrono::nanoseconds max_service_time = std::chrono::seconds(1);

struct RequestHeader {
    boost::endian::big_uint32_t size = 0;  ///< Of the payload that follows.
    boost::endian::big_uint32_t tag = 0;
    boost::endian::big_uint32_t reply_size = 0;       ///< Of the reply's payload; 0 in `stream`.
    boost::endian::big_uint32_t service_time_ns = 0;  ///< 0 in `stream`.
};

struct ReplyHeader {
    boost::endian::big_uint32_t size = 0;
    boost::endian::big_uint32_t tag = 0;  ///< The request's.
};

/// A header as it is sent. The view lives as long as the header.
template <class Header>
std::string_view bytes_of(const Header& header) {
    static_assert(alignof(Header) == 1, "a header has no padding");
    return {static_cast<const char*>(static_cast<const void*>(&header)), sizeof header};
}

}  // namespace harness::wire
