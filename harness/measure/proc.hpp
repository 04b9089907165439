#pragma once

// Reading the kernel's text files.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace harness {

/// A small file, trimmed. Empty if it cannot be read.
std::optional<std::string> read_text(const std::string& path);

/// What follows `key` on the first line of the file that starts with it.
std::optional<std::string> read_field(const std::string& path, std::string_view key);
std::optional<std::uint64_t> read_number(const std::string& path, std::string_view key = "");

/// The process or thread numbers that a folder of /proc lists.
std::vector<pid_t> numbered_entries(const std::string& folder);

/// Field `number` of /proc/PID/stat, counted as in proc(5), from 4 on.
std::optional<std::uint64_t> stat_field(pid_t process, std::size_t number);

/// This process's children, theirs, and so on.
std::vector<pid_t> descendants();

/// The CPUs that this process may use, whole cores before their second threads.
std::vector<int> allowed_cpus();

/// The tightest limit among this process's control groups, in CPUs.
std::optional<double> cpu_quota();

}  // namespace harness
