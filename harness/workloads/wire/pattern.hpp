#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// The payload of every network workload: one endless, printable, pseudo-random text. A message's tag is the
/// place in it where the payload starts, so writing one is a memcpy and checking one is a memcmp.
namespace harness::wire {

/// The largest payload of one request or reply.
inline constexpr std::size_t max_payload_bytes = std::size_t{64} << 20U;
/// A prime, so that a lost or repeated buffer of any round size breaks the text.
inline constexpr std::size_t pattern_period = 65521;
inline constexpr std::size_t max_pattern_piece = std::size_t{64} << 10U;

/// The text from `position` on: `size` bytes, or max_pattern_piece if that is fewer. It is never freed.
std::string_view pattern_piece(std::uint64_t position, std::size_t size);

/// Whether `bytes`, of any length, are the text from `position` on.
bool matches_pattern(std::uint64_t position, std::string_view bytes);

}  // namespace harness::wire
