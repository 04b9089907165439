#include "harness/runner/protocol.hpp"

#include "harness/plan/text.hpp"
#include "harness/report/round_fields.hpp"

namespace harness {

constexpr std::string_view prefix = "@unpark ";

void fields(auto& visit, WeightedSize& size) {
    visit("bytes", size.bytes);
    visit("weight", size.weight);
}

void fields(auto& visit, ServiceTime& time) {
    visit("shape", time.shape);
    visit("time", time.time);
    visit("slow", time.slow);
    visit("slow_share", time.slow_share);
}

void fields(auto& visit, Params& params) {
    visit("connections", params.connections);
    visit("idle", params.idle);
    visit("size", params.size);
    visit("reply_size", params.reply_size);
    visit("service_time", params.service_time);
    visit("pipeline", params.pipeline);
    visit("rate", params.rate);
    visit("arrival", params.arrival);
    visit("transport", params.transport);
    visit("threads", params.threads);
    visit("policy", params.policy);
    visit("latency_budget", params.latency_budget);
}

void fields(auto& visit, Job& job) {
    visit("workload", job.workload);
    visit("backend", job.backend);
    visit("params", job.params);
    visit("command", job.command);
    visit("address", job.address);
    visit("foreign", job.foreign);
    visit("cpus", job.cpus);
    visit("client_threads", job.client_threads);
    visit("seed", job.seed);
    visit("window", job.window);
    visit("timeout", job.timeout);
    visit("count_syscalls", job.count_syscalls);
}

void fields(auto& visit, Interface& interface) {
    visit("address", interface.address);
    visit("subnet", interface.subnet);
}

void fields(auto& visit, Host& host) {
    visit("unpark_version", host.unpark_version);
    visit("machine", host.machine);
    visit("network", host.network);
    visit("cpus", host.cpus);
    visit("cpu_quota", host.cpu_quota);
    visit("interfaces", host.interfaces);
}

void fields(auto& visit, LoadResult& result) {
    fields(visit, static_cast<Round&>(result));
    visit("driver", result.driver);
}

LoadConfig load_of(const Job& job) {
    return {job.workload, job.params,      job.address, job.foreign, job.client_threads,
            job.seed,     Method::warm_up, job.window,  job.timeout};
}

std::string to_line(const Message& message) {
    return fmt::format("{}{} {}\n", prefix, message.kind, printable(message.body));
}

std::optional<Message> take_message(std::string& pending) {
    for (auto end = pending.find('\n'); end != std::string::npos; end = pending.find('\n')) {
        const std::string line = pending.substr(0, end);
        pending.erase(0, end + 1);
        const std::size_t start = line.find(prefix);
        if (start == std::string::npos) continue;
        const std::size_t kind = start + prefix.size();
        const std::size_t blank = line.find(' ', kind);
        if (blank != std::string::npos)
            return Message{line.substr(kind, blank - kind), line.substr(blank + 1)};
    }
    return std::nullopt;
}

template <class Body>
std::string pack(const Body& body) {
    return compact(encode(body));
}

template <class Body>
Body unpack(const std::string& text) {
    Body body;
    decode(parse_json(text), body);
    return body;
}

template std::string pack(const Host&);
template std::string pack(const Job&);
template std::string pack(const Usage&);
template std::string pack(const Round&);
template std::string pack(const LoadResult&);
template Host unpack(const std::string&);
template Job unpack(const std::string&);
template Usage unpack(const std::string&);
template Round unpack(const std::string&);
template LoadResult unpack(const std::string&);

}  // namespace harness
