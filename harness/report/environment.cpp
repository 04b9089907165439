#include "harness/report/environment.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "harness/measure/proc.hpp"
#include "harness/plan/text.hpp"
#include "harness/report/build_info.hpp"
#include "harness/servers/backend.hpp"

namespace harness {
namespace {

using Texts = std::map<std::string, std::string>;

Texts read_mitigations() {
    Texts found;
    std::error_code absent;
    for (const auto& entry :
         std::filesystem::directory_iterator("/sys/devices/system/cpu/vulnerabilities", absent)) {
        if (const auto text = read_text(entry.path())) found[entry.path().filename()] = *text;
    }
    return found;
}

Texts read_limits() {
    Texts found;
    for (const auto& [name, resource] :
         {std::pair{"open_files", RLIMIT_NOFILE}, {"locked_bytes", RLIMIT_MEMLOCK}}) {
        rlimit limit{};
        ::getrlimit(resource, &limit);
        found[name] = limit.rlim_cur == RLIM_INFINITY ? "unlimited" : std::to_string(limit.rlim_cur);
    }
    for (const std::string name : {"net.core.somaxconn", "net.core.rmem_max", "net.ipv4.ip_local_port_range",
                                   "kernel.io_uring_disabled", "kernel.perf_event_paranoid"}) {
        if (const auto text = read_text("/proc/sys/" + join(split(name, '.'), "/"))) {
            found[name] = join(split(*text, '\t'), " ");
        }
    }
    return found;
}

std::map<std::string, std::string> shared_traits(const Environment& machine) {
    Texts traits{{"CPU", machine.cpu_model.value_or("unknown")},
                 {"CPUs online", std::to_string(machine.cpus_online)},
                 {"CPUs allowed", std::to_string(machine.allowed_cpus.size())},
                 {"CPU governor", machine.cpu_governor.value_or("none")},
                 {"CPU quota", machine.cpu_quota ? fmt::format("{}", *machine.cpu_quota) : "none"},
                 {"kernel", machine.kernel}};
    for (const auto& [name, state] : machine.mitigations) traits["mitigation " + name] = state;
    return traits;
}

}  // namespace

Environment read_environment() {
    Environment machine;
    if (const auto model = read_field("/proc/cpuinfo", "model name"))
        machine.cpu_model = trim(model->substr(1));
    machine.cpus_online = static_cast<std::size_t>(::sysconf(_SC_NPROCESSORS_ONLN));
    machine.allowed_cpus = allowed_cpus();
    machine.cpu_governor = read_text("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    machine.cpu_quota = cpu_quota();
    machine.memory_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    utsname system{};
    ::uname(&system);
    machine.kernel = fmt::format("{} {} {}", system.sysname, system.release, system.machine);
    machine.os = read_field("/etc/os-release", "PRETTY_NAME=");
    if (machine.os) std::erase(*machine.os, '"');
    machine.root = ::geteuid() == 0;
    machine.mitigations = read_mitigations();
    machine.limits = read_limits();
    machine.unpark_version = build_info.version;
    if (*build_info.commit != 0) machine.commit = build_info.commit;
    machine.compiler = build_info.compiler;
    machine.build_type = build_info.build_type;
    for (const Backend& backend : backends()) {
        if (backend.version) machine.libraries[backend.name] = *backend.version;
    }
    return machine;
}

std::vector<std::string> machine_differences(const Environment& old_one, const Environment& new_one) {
    std::map<std::string, std::pair<std::string, std::string>> traits;
    for (const auto& [name, text] : shared_traits(old_one)) traits[name] = {text, "unknown"};
    for (const auto& [name, text] : shared_traits(new_one))
        traits.try_emplace(name, "unknown", "").first->second.second = text;
    std::vector<std::string> differences;
    for (const auto& [name, texts] : traits) {
        if (texts.first != texts.second)
            differences.push_back(fmt::format("{}: {}, now {}", name, texts.first, texts.second));
    }
    return differences;
}

StealWatch::Ticks StealWatch::read() {
    // Steal is the eighth column. Those after it are already part of the first two.
    constexpr int columns = 8;
    std::istringstream line(read_field("/proc/stat", "cpu ").value_or(""));
    Ticks ticks;
    for (int column = 0; column < columns && line >> ticks.stolen; ++column) ticks.total += ticks.stolen;
    return ticks;
}

std::optional<double> StealWatch::share() const {
    const Ticks now = read();
    if (now.total <= start_.total) return std::nullopt;
    return std::max(0.0, now.stolen - start_.stolen) / (now.total - start_.total);
}

}  // namespace harness
