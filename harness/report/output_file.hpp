#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace harness {

/// `--out`: a file that appears whole or not at all, or `-` for standard output.
class OutputFile {
public:
    /// Finds out now what would stop the write later, room for `expected_bytes` included. Throws InputError.
    OutputFile(const std::string& path, bool replace, std::size_t expected_bytes);

    [[nodiscard]] bool is_standard_output() const { return path_ == "-"; }

    /// If the write fails after all, `text` is kept in the temporary folder, and the exception says where.
    void write(std::string_view text) const;

private:
    void write_in_place(std::string_view text) const;

    std::filesystem::path path_;
    bool replace_;
    bool is_stream_ = false;  ///< A device or a pipe, which must be written and not replaced.
};

}  // namespace harness
