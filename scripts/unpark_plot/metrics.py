"""How each metric of a report is named and printed."""

from collections.abc import Callable
from typing import NamedTuple

from . import units


class Metric(NamedTuple):
    name: str
    axis: str  # What its numbers are. OP stands for "request" or "operation".
    format: Callable[[float], str]
    higher_is_better: bool = False


METRICS = {
    "ops_per_second": Metric("throughput", "OPs a second", units.count, True),
    "slo_ops_per_second": Metric("rate within the goal", "OPs a second", units.count, True),
    "bytes_per_second": Metric("payload throughput", "bytes a second", units.size, True),
    "cpu_ns_per_op": Metric("CPU", "CPU time per OP", units.duration),
    "cpu_cores": Metric("busy cores", "CPU time per second", units.number),
    "latency_p50_ns": Metric("p50", "median latency", units.duration),
    "latency_p99_ns": Metric("p99", "p99 latency", units.duration),
    "latency_p999_ns": Metric("p99.9", "p99.9 latency", units.duration),
    "latency_max_ns": Metric("max", "a round's largest latency", units.duration),
    "wakeups_per_op": Metric("wakeups", "wakeups per OP", units.number),
    "wakeups_per_second": Metric("wakeups a second", "wakeups a second", units.count),
    "syscalls_per_op": Metric("system calls", "system calls per OP", units.number),
    "loop_turns_per_op": Metric("loop turns", "loop turns per OP", units.number),
    "peak_rss_bytes": Metric("peak memory", "peak resident memory", units.size),
    "bytes_per_idle_connection": Metric("memory per idle connection", "user-space memory", units.size),
    "send_lag_p99_ns": Metric("generator lag p99", "p99 of the generator's lateness", units.duration),
    "unanswered": Metric("unanswered", "unanswered OPs per round", units.count),
    "lost": Metric("lost", "lost datagrams per round", units.count),
}


def name_of(key: str) -> str:
    return METRICS[key].name if key in METRICS else key
