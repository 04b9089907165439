#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace harness {

using Json = nlohmann::ordered_json;

/// Allows comments. Throws InputError, also for a repeated key, one of whose values would be lost.
Json parse_json(std::string_view text);

/// The whole file. Throws InputError past `limit` bytes.
std::string read_input(const std::string& path, std::size_t limit);

/// On one line. Bytes that are not UTF-8, as a server's last words may be, are replaced.
std::string compact(const Json& json);

/// Indented down to `depth`, and compact below.
std::string indented(const Json& json, std::size_t depth);

}  // namespace harness
