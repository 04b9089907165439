#include "harness/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/plan/text.hpp"

namespace harness {
namespace {

std::string escaped(std::string_view text, Style style) {
    if (style == Style::terminal) return printable(text);
    constexpr std::string_view markup = "\\`*_[]|$~#!";
    std::string safe;
    for (const char letter : printable(text)) {
        if (letter == '<' || letter == '>' || letter == '&') {
            safe += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;";
            continue;
        }
        if (markup.find(letter) != std::string_view::npos) safe += '\\';
        safe += letter;
    }
    return safe;
}

/// Columns on a terminal, where a Korean letter takes two. fmt knows them when it pads.
std::size_t width_of(std::string_view text) {
    return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

struct Column {
    std::vector<std::string> cells;  ///< The heading first.
    std::size_t width = 0;
    bool numeric = false;
};

std::vector<Column> columns_of(const Table& table, Style style) {
    std::vector<Column> columns;
    for (std::size_t index = 0; index < table.headings.size(); ++index) {
        if (std::ranges::all_of(table.rows, [&](const auto& row) { return row[index].empty(); })) continue;
        Column column{{escaped(table.headings[index], style)}, 0, index > 0 && index < table.end_of_numbers};
        for (const auto& row : table.rows) {
            column.cells.push_back(row[index].empty() && column.numeric ? "-" : escaped(row[index], style));
        }
        for (const std::string& cell : column.cells) column.width = std::max(column.width, width_of(cell));
        columns.push_back(std::move(column));
    }
    return columns;
}

std::string format_row(const std::vector<Column>& columns, std::size_t row, Style style) {
    std::vector<std::string> cells;
    for (const Column& column : columns) {
        const std::string& cell = column.cells[row];
        const std::string padding(column.width - width_of(cell), ' ');
        cells.push_back(column.numeric ? padding + cell : cell + padding);
    }
    if (style == Style::markdown) return "| " + join(cells, " | ") + " |\n";
    const std::string line = "  " + join(cells, "  ");
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
}

}  // namespace

std::string format_table(const Table& table, Style style) {
    if (table.rows.empty()) return "";
    const std::vector<Column> columns = columns_of(table, style);
    std::string text = format_row(columns, 0, style);
    if (style == Style::markdown) {
        for (const Column& column : columns) text += column.numeric ? "|--:" : "|---";
        text += "|\n";
    }
    for (std::size_t row = 1; row <= table.rows.size(); ++row) text += format_row(columns, row, style);
    return text + "\n";
}

std::string format_heading(std::string_view text, Style style) {
    return (style == Style::markdown ? "### " : "") + escaped(text, style) + "\n\n";
}

std::string format_list(const std::vector<std::string>& items, Style style) {
    std::string text;
    for (const std::string& item : items) text += "- " + escaped(item, style) + "\n";
    return items.empty() ? "" : text + "\n";
}

}  // namespace harness
