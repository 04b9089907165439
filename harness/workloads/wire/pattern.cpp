#include "harness/workloads/wire/pattern.hpp"

#include <algorithm>
#include <random>
#include <string>

namespace harness::wire {
namespace {

/// One period, and enough of the next that every piece is contiguous.
std::string make_pattern() {
    constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): both ends need the same sequence.
    std::string text(pattern_period + max_pattern_piece, '\0');
    for (std::size_t index = 0; index < text.size(); ++index) {
        text[index] =
            index < pattern_period ? alphabet[random() % alphabet.size()] : text[index - pattern_period];
    }
    return text;
}

}  // namespace

std::string_view pattern_piece(std::uint64_t position, std::size_t size) {
    static const std::string pattern = make_pattern();
    return std::string_view(pattern).substr(position % pattern_period, std::min(size, max_pattern_piece));
}

bool matches_pattern(std::uint64_t position, std::string_view bytes) {
    while (!bytes.empty()) {
        const std::string_view expected = pattern_piece(position, bytes.size());
        if (!bytes.starts_with(expected)) return false;
        bytes.remove_prefix(expected.size());
        position += expected.size();
    }
    return true;
}

}  // namespace harness::wire
