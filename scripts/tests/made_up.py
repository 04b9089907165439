"""Made-up reports in the shape of real ones, for testing the plots. No figure here was measured."""

import json
import random

BACKENDS = ["asio", "epoll", "uring", "poll", "select", "nonblocking", "threads", "fibers",
            "asio-native", "asio-native-uring", "libuv", "tokio", "bare-epoll", "bare-uring"]
KINDS = ["driver"] * 6 + ["model"] * 2 + ["peer"] * 4 + ["floor"] * 2


def estimate(median):
    return {"median": median, "low": median * 0.96, "high": median * 1.05}


def case(backend, params, workload="echo", group=0, **overrides):
    slowness = random.Random(f"{backend!a} {params}").uniform(0.8, 2.5)
    latency = 20_000 * slowness * params.get("connections", 1) ** 0.5
    curve = {50: 1, 75: 1.1, 90: 1.3, 99: 2, 99.9: 4 * slowness, 100: 30 * slowness}
    medians = {
        "ops_per_second": params.get("rate", 160_000 / slowness), "cpu_ns_per_op": 6000 * slowness,
        "latency_p50_ns": latency, "latency_p99_ns": latency * 2 * slowness ** 0.3, "latency_p999_ns": latency * 4,
        "latency_max_ns": latency * 30, "wakeups_per_op": slowness / 10, "loop_turns_per_op": slowness / 5,
        "syscalls_per_op": 2 * slowness, "peak_rss_bytes": 5e6, "cpu_cores": 0.9, "wakeups_per_second": 1000,
    }
    return {
        "workload": workload, "backend": backend, "label": backend, "group": group, "params": params,
        "kind": dict(zip(BACKENDS, KINDS)).get(backend, "user"), "status": "ok", "reason": None, "flags": [],
        "metrics": {key: estimate(median) for key, median in medians.items()}, "rounds": [],
        "latency_curve": [{"percentile": at, "latency_ns": int(latency * times)} for at, times in curve.items()],
    } | overrides


def not_ok(backend, params, status, reason, **overrides):
    made = case(backend, params, status=status, reason=reason, latency_curve=[], **overrides)
    return made | {"metrics": dict.fromkeys(made["metrics"])}


def comparisons(cases):
    baselines = {}
    for place, each in enumerate(cases):
        if each["status"] != "ok" or baselines.setdefault(each["group"], place) == place:
            continue
        baseline = cases[baselines[each["group"]]]
        for metric in ("ops_per_second", "cpu_ns_per_op", "latency_p99_ns"):
            ratio = each["metrics"][metric]["median"] / baseline["metrics"][metric]["median"]
            better = (ratio > 1) == (metric == "ops_per_second")
            yield {"workload": each["workload"], "params": each["params"], "backend": each["backend"],
                   "baseline": baseline["backend"], "case": place, "baseline_case": baselines[each["group"]],
                   "metric": metric, "ratio": estimate(ratio),
                   "verdict": "same" if abs(ratio - 1) < 0.02 else "better" if better else "worse"}


def report(cases, **overrides):
    return {
        "format": "unpark-report", "version": 1, "suite": {"name": "made-up", "seed": 1},
        "environment": {"cpu_model": "A made-up CPU", "kernel": "6.1.0", "cpu_quota": None, "memory_bytes": 8 << 30,
                        "libraries": {"libuv": "1.44.2"}},
        "summary": ["A made-up closing sentence."], "flags": {"client-bound": "The generator was the limit."},
        "cases": cases, "comparisons": list(comparisons(cases)),
    } | overrides


def grid(settings, backends=BACKENDS, workloads=("echo",)):
    groups = [(workload, params) for workload in workloads for params in settings]
    return [case(backend, params, workload, group)
            for group, (workload, params) in enumerate(groups) for backend in backends]


def write(path, document):
    path.write_text(json.dumps(document))
    return path
