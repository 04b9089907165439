#include "harness/plan/options.hpp"

#include <algorithm>
#include <cctype>

#include "harness/plan/input_error.hpp"
#include "harness/plan/limits.hpp"
#include "harness/plan/names.hpp"
#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"
#include "harness/plan/values.hpp"
#include "harness/workloads/workload.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;
using enum Option::Count;
using Text = std::string_view;

template <class Enum>
void choose(Enum& member, Text text) {
    member = static_cast<Enum>(parse_choice(text, names_of(member)));
}

template <class Enum>
    requires std::is_enum_v<Enum>
Shown shown(Enum value) {
    return {name_of(value), name_of(value)};
}
Shown shown(std::size_t count) { return {static_cast<double>(count), std::to_string(count)}; }
Shown shown(std::optional<double> rate) { return {rate.value_or(0), fmt::format("{}", rate.value_or(0))}; }
Shown shown(std::chrono::nanoseconds time) {
    return {static_cast<double>(time.count()), exact_duration(time)};
}
Shown shown(const SizeMix& mix) {
    return {mix.size() == 1 ? Value(static_cast<double>(mix[0].bytes)) : text_of(mix), text_of(mix)};
}
Shown shown(const ServiceTime& time) {
    return time.shape == ServiceTime::Shape::fixed ? shown(time.time) : Shown{text_of(time), text_of(time)};
}

template <auto Member>
Shown show(const Params& params) {
    return shown(params.*Member);
}

void check_workload(Setup& /*unused*/, Text text) { parse_choice(text, names_in(workloads())); }

std::vector<Option> case_options() {
    return {
        {"workload", "Cases", "NAME", "What to run", list, check_workload},
        {"backend", "Cases", "A,B", "Back ends, or all; name one twice to compare it with itself", list},
        {"baseline", "Cases", "A",
         "What ratios are taken against: back ends, or a swept value such as threads=1", list},
    };
}

std::vector<Option> load_options() {
    return {
        {"connections", "Load", "N", "Busy connections (64)", list,
         [](Setup& to, Text text) { to.params.connections = parse_count(text, 1, limits::connections); },
         show<&Params::connections>},
        {"idle", "Load", "N", "Further connections that stay silent (0)", list,
         [](Setup& to, Text text) { to.params.idle = parse_count(text, 0, limits::connections); },
         show<&Params::idle>},
        {"size", "Load", "BYTES", "Request payload, or a mix such as 64@99+100KiB@1 (64)", list,
         [](Setup& to, Text text) { to.params.size = parse_size_mix(text); }, show<&Params::size>},
        {"reply-size", "Load", "BYTES", "Reply payload of rpc and http, or a mix (64)", list,
         [](Setup& to, Text text) { to.params.reply_size = parse_size_mix(text); },
         show<&Params::reply_size>},
        {"service-time", "Load", "TIME", "CPU per rpc request: 10us, exp:10us or 10us@99+1ms@1 (0)", list,
         [](Setup& to, Text text) { to.params.service_time = parse_service_time(text); },
         show<&Params::service_time>},
        {"pipeline", "Load", "N", "Requests in flight on each connection (1)", list,
         [](Setup& to, Text text) { to.params.pipeline = parse_count(text, 1, limits::pipeline); },
         show<&Params::pipeline>},
        {"rate", "Load", "N", "Requests a second over all connections; a closed loop without it", list,
         [](Setup& to, Text text) { to.params.rate = parse_number(text, 1, limits::rate); },
         show<&Params::rate>},
        {"arrival", "Load", "KIND", "Spacing of an open loop: even or poisson (even)", list,
         [](Setup& to, Text text) { choose(to.params.arrival, text); }, show<&Params::arrival>},
        {"transport", "Load", "KIND", "tcp, unix or udp (tcp)", list,
         [](Setup& to, Text text) { choose(to.params.transport, text); }, show<&Params::transport>},
        {"slo", "Load", "p99=1ms", "Find the highest rate that holds this goal; with --rate, say if it held",
         one, [](Setup& to, Text text) { to.method.slo = parse_slo(text); }},
    };
}

std::vector<Option> server_options() {
    return {
        {"threads", "Server", "N", "Worker threads (1)", list,
         [](Setup& to, Text text) { to.params.threads = parse_count(text, 1, limits::threads); },
         show<&Params::threads>},
        {"policy", "Server", "KIND", "How the runtime waits: balanced, latency or efficiency (balanced)",
         list, [](Setup& to, Text text) { choose(to.params.policy, text); }, show<&Params::policy>},
        {"latency-budget", "Server", "TIME", "The delay that the efficiency policy may add (500us)", list,
         [](Setup& to, Text text) {
             to.params.latency_budget = parse_duration(text, 1us, limits::latency_budget);
         },
         show<&Params::latency_budget>},
        {"server-via", "Server", "LAUNCHER", "Start the server through a launcher such as 'ssh host'", one,
         [](Setup& to, Text text) { to.method.server_via = parse_launcher(text); }},
        {"bind", "Server", "ADDRESS",
         "Where the server listens (127.0.0.1, unless a launcher moves one side)", one,
         [](Setup& to, Text text) { to.method.bind = text; }},
    };
}

std::vector<Option> method_options() {
    return {
        {"duration", "Method", "TIME", "One round's window, exactly", one,
         [](Setup& to, Text text) { to.method.duration = parse_duration(text, 1ms, limits::duration); }},
        {"min-duration", "Method", "TIME", "One round's window, lengthened where samples are few (100ms)",
         one,
         [](Setup& to, Text text) { to.method.min_duration = parse_duration(text, 1ms, limits::duration); }},
        {"rounds", "Method", "N", "Rounds of each case; a verdict needs at least 6 (20)", one,
         [](Setup& to, Text text) { to.method.rounds = parse_count(text, 1, limits::rounds); }},
        {"timeout", "Method", "TIME", "Longest wait for a start, a connection or a reply (10s)", one,
         [](Setup& to, Text text) { to.method.timeout = parse_duration(text, 1ms, limits::duration); }},
        {"client-threads", "Method", "N", "Threads of each load generator (1)", one,
         [](Setup& to, Text text) { to.method.client_threads = parse_count(text, 1, limits::threads); }},
        {"client-via", "Method", "LAUNCHER",
         "Start a load generator through a launcher; repeat it for several", repeated,
         [](Setup& to, Text text) { to.method.client_via.push_back(parse_launcher(text)); }},
    };
}

std::vector<std::string> split_list(const std::string& text) {
    std::vector<std::string> items = split(text, ',');
    for (std::size_t index = 1; index < items.size(); ++index) {
        const std::string& item = items[index];
        if (item.size() > 1 && item[0] == '0' && std::isdigit(static_cast<unsigned char>(item[1])) != 0) {
            throw InputError("a comma separates the values of a sweep; write '{}' without it", text);
        }
    }
    return items;
}

}  // namespace

std::span<const Option> options() {
    static const std::vector<Option> all = [] {
        std::vector<Option> table;
        for (const auto& part : {case_options(), load_options(), server_options(), method_options()}) {
            table.insert(table.end(), part.begin(), part.end());
        }
        return table;
    }();
    return all;
}

const Option* find_option(std::string_view name) { return find_named(options(), name); }

void set_option(Settings& settings, const Option& option, const std::vector<std::string>& texts) {
    std::vector<std::string> values;
    for (const std::string& text : texts) {
        const auto items = option.count == list ? split_list(text) : std::vector{text};
        values.insert(values.end(), items.begin(), items.end());
    }
    if (values.empty() || std::ranges::any_of(values, &std::string::empty))
        throw InputError("a value is empty");
    if (option.count == one && values.size() > 1) throw InputError("takes one value");
    const std::size_t most = option.count == repeated ? limits::generators : limits::cases;
    if (values.size() > most) throw InputError("the limit is {} values", most);
    if (option.apply != nullptr) {
        Setup scratch;
        for (const std::string& value : values) option.apply(scratch, value);
    }
    settings[option.name] = std::move(values);
}

Settings overlaid(Settings defaults, const Settings& overrides) {
    if (overrides.contains("min-duration")) defaults.erase("duration");
    for (const auto& [name, values] : overrides) defaults[name] = values;
    return defaults;
}

}  // namespace harness
