#include "harness/measure/proc.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "harness/plan/text.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

std::optional<std::uint64_t> leading_number(std::string_view text) {
    std::uint64_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{})
        return std::nullopt;
    return number;
}

/// No limit is written `max` in version 2 and `-1` in version 1, neither of which reads as a number.
std::optional<double> quota_of(const fs::path& group) {
    const auto words = split(read_text(group / "cpu.max").value_or(""), ' ');
    const bool version_2 = words.size() == 2;
    const auto quota = version_2 ? leading_number(words[0]) : read_number(group / "cpu.cfs_quota_us");
    const auto period = version_2 ? leading_number(words[1]) : read_number(group / "cpu.cfs_period_us");
    if (!quota || !period) return std::nullopt;
    return static_cast<double>(*quota) / static_cast<double>(*period);
}

}  // namespace

std::optional<std::string> read_text(const std::string& path) {
    std::ostringstream text;
    if (!(text << std::ifstream(path).rdbuf())) return std::nullopt;
    return std::string(trim(text.view()));
}

std::optional<std::string> read_field(const std::string& path, std::string_view key) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with(key)) return std::string(trim(line.substr(key.size())));
    }
    return std::nullopt;
}

std::optional<std::uint64_t> read_number(const std::string& path, std::string_view key) {
    return leading_number(read_field(path, key).value_or(""));
}

std::vector<pid_t> numbered_entries(const std::string& folder) {
    std::vector<pid_t> numbers;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
        const auto number = leading_number(entry->path().filename().native());
        if (number) numbers.push_back(static_cast<pid_t>(*number));
    }
    return numbers;
}

std::optional<std::uint64_t> stat_field(pid_t process, std::size_t number) {
    const std::string stat = read_text(fmt::format("/proc/{}/stat", process)).value_or("");
    // Field 2 is the program's name, which may hold anything, in parentheses.
    const auto fields = split(stat.substr(stat.rfind(')') + 1), ' ');
    return number - 2 < fields.size() ? leading_number(fields[number - 2]) : std::nullopt;
}

std::vector<pid_t> descendants() {
    constexpr std::size_t parent_field = 4;
    std::multimap<pid_t, pid_t> children;
    for (const pid_t process : numbered_entries("/proc")) {
        children.emplace(static_cast<pid_t>(stat_field(process, parent_field).value_or(0)), process);
    }
    std::vector<pid_t> found{::getpid()};
    for (std::size_t next = 0; next < found.size(); ++next) {
        while (const auto child = children.extract(found[next])) found.push_back(child.mapped());
    }
    found.erase(found.begin());
    return found;
}

std::vector<int> allowed_cpus() {
    cpu_set_t set;
    CPU_ZERO(&set);
    ::sched_getaffinity(0, sizeof set, &set);
    std::vector<int> cpus;
    std::vector<int> second_threads;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (!CPU_ISSET(cpu, &set)) continue;
        const auto first =
            read_number(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
        (!first || static_cast<int>(*first) == cpu ? cpus : second_threads).push_back(cpu);
    }
    cpus.insert(cpus.end(), second_threads.begin(), second_threads.end());
    return cpus;
}

std::optional<double> cpu_quota() {
    std::optional<double> tightest;
    for (const std::string& line : split(read_text("/proc/self/cgroup").value_or(""), '\n')) {
        const auto fields = split(line, ':');
        if (fields.size() < 3) continue;
        const bool version_2 = fields[1].empty();
        if (!version_2 && std::ranges::count(split(fields[1], ','), "cpu") == 0) continue;
        const fs::path root = version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
        for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
            const auto quota = quota_of(root / group);
            if (quota && (!tightest || *quota < *tightest)) tightest = quota;
            if (group.empty()) break;
        }
    }
    return tightest;
}

}  // namespace harness
