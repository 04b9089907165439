#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace harness {

/// Without blanks and line ends at either end.
std::string_view trim(std::string_view text);
/// The trimmed pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ");

/// On one line, with nothing that a terminal would obey.
std::string printable(std::string_view text);

}  // namespace harness
