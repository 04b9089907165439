#pragma once

// Text laid out for a terminal or as Markdown. Whatever a cell holds stays text in both.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace harness {

enum class Style : std::uint8_t { terminal, markdown };

struct Table {
    std::vector<std::string> headings;
    std::vector<std::vector<std::string>> rows;
    std::size_t end_of_numbers =
        0;  ///< Columns after the first and before this one are aligned to the right.
};

/// Leaves out columns in which every cell is empty. Each of these ends with a blank line.
std::string format_table(const Table& table, Style style);
std::string format_heading(std::string_view text, Style style);
std::string format_list(const std::vector<std::string>& items, Style style);

}  // namespace harness
