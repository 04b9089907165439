#pragma once

// A round has the same keys in a report and on its way from an agent.

#include "harness/measure/round.hpp"
#include "harness/report/json_fields.hpp"

namespace harness {

void fields(auto& visit, Usage& usage) {
    visit("window_ns", usage.window);
    visit("cpu_ns", usage.cpu_ns);
    visit("wakeups", usage.wakeups);
    visit("loop_turns", usage.loop_turns);
    visit("own_syscalls", usage.own_syscalls);
    visit("kernel_syscalls", usage.kernel_syscalls);
    visit("peak_rss_bytes", usage.peak_rss_bytes);
    visit("anonymous_bytes", usage.anonymous_bytes);
}

void fields(auto& visit, SloProbe& probe) {
    visit("rate", probe.rate, Need::always);
    visit("held", probe.held, Need::always);
    visit("client_bound", probe.client_bound);
}

void fields(auto& visit, Round& round) {
    visit("window_ns", round.window, Need::always);
    visit("completed", round.completed, Need::always);
    visit("bytes", round.bytes);
    visit("offered", round.offered);
    visit("unanswered", round.unanswered);
    visit("lost", round.lost);
    visit("useful_share", round.useful_share);
    visit("server", round.server);
    visit("slo_probes", round.slo_probes);
    visit("latency", round.latency);
    visit("latency_by_size", round.latency_by_size);
    visit("send_lag", round.send_lag);
}

}  // namespace harness
