"""Chooses the charts of a setting or a sweep."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from . import units
from .figures import Axis, Bar, Bars, Chart, Line, Lines, Series, Steps
from .grouping import Setting, Sweep, describe
from .metrics import METRICS
from .report import Case, Estimate
from .styles import style_of

FEWEST_ROUNDS_FOR_AN_INTERVAL = 6
PERCENTILES = {50: "latency_p50_ns", 99: "latency_p99_ns", 99.9: "latency_p999_ns", 100: "latency_max_ns"}
STEP_AXES = {
    "rate": Axis("offered load", lambda rate: f"{units.count(rate)}/s"),
    "connections": Axis("connections", units.count),
    "idle": Axis("idle connections", units.count),
    "size": Axis("request size", units.size),
    "reply-size": Axis("reply size", units.size),
    "service-time": Axis("service time", units.duration),
    "pipeline": Axis("pipeline depth", units.count),
    "threads": Axis("threads", units.count),
}


def exactly(value: float) -> Estimate:
    return Estimate(value, value, value)


def axis_of(key: str, case: Case, from_zero: bool = True) -> Axis:
    metric = METRICS[key]
    label = metric.axis.replace("OP", "request" if "connections" in case.params else "operation")
    return Axis(f"{label} ({'higher' if metric.higher_is_better else 'lower'} is better)", metric.format, from_zero)


def flag_marks(cases: Sequence[Case]) -> dict[str, str]:
    """A footnote's mark for each flag. One that every measured case carries needs none."""
    counts = Counter(flag for case in cases for flag in set(case.flags))
    measured = sum(1 for case in cases if case.metrics)
    marks = itertools.chain("†‡§¶", itertools.repeat("*"))
    return {flag: "" if counts[flag] == measured > 1 else next(marks) for flag in sorted(counts)}


def series_of(groups: Sequence[Sequence[Case]]) -> Iterator[Series]:
    """One series for each group of cases with one label."""
    marks = flag_marks([case for cases in groups for case in cases])
    earlier: Counter[str] = Counter()
    for cases in groups:
        first = cases[0]
        own_marks = "".join(mark for flag, mark in marks.items() if any(flag in case.flags for case in cases))
        yield Series(f"{first.label} {own_marks}".rstrip(), style_of(first.backend), earlier[first.backend])
        earlier[first.backend] += 1


def with_series(cases: Sequence[Case]) -> Iterator[tuple[Case, Series]]:
    """Each case as a series of its own."""
    return zip(cases, series_of([[case] for case in cases]))


def whiskers_note(cases: Sequence[Case]) -> str:
    if any(0 < case.json["round_count"] < FEWEST_ROUNDS_FOR_AN_INTERVAL for case in cases if case.metrics):
        return "Medians and extremes: too few rounds for a 95% interval."
    return "Medians over rounds, with 95% intervals."


def chart(section: Setting | Sweep, title: str, body: Bars | Lines, cases: Sequence[Case], note: str = "") -> Chart:
    flags = ", ".join(f"{flag} ({mark or 'all'})" for flag, mark in flag_marks(cases).items())
    notes = [note or whiskers_note(cases)] + ([units.text(f"Flags: {flags}.")] if flags else [])
    return Chart(f"{section.workload}: {title}", describe(section), body, notes)


def value_text(case: Case, key: str) -> str:
    if key not in case.metrics:
        return "failed" if case.status == "failed" else "unknown"
    at_least = key == "slo_ops_per_second" and case.slo.get("at_least")
    return ("≥ " if at_least else "") + METRICS[key].format(case.metrics[key].median)


def goal_text(cases: Sequence[Case]) -> str:
    goals = {f"p{case.slo['percentile']:g} ≤ {units.duration(case.slo['limit_ns'])}" for case in cases if case.slo}
    return ", ".join(sorted(goals)) or "the goal"


def bars(setting: Setting, key: str) -> Iterator[Chart]:
    cases = [case for case in setting.cases if case.status != "skipped"]
    if any(key in case.metrics for case in cases):
        rows = [Bar(series, case.metrics.get(key), value_text(case, key)) for case, series in with_series(cases)]
        title = f"highest rate with {goal_text(cases)}" if key == "slo_ops_per_second" else METRICS[key].name
        yield chart(setting, title, Bars(axis_of(key, cases[0]), rows), cases)


def latency_curve(case: Case) -> dict[float, float]:
    if curve := case.metrics and case.json.get("latency_curve"):
        return {point["percentile"]: point["latency_ns"] for point in curve}
    return {percentile: case.metrics[key].median for percentile, key in PERCENTILES.items() if key in case.metrics}


def latency_by_percentile(setting: Setting) -> Iterator[Chart]:
    cases = [case for case in setting.cases if latency_curve(case)]
    if not cases:
        return
    # Each further nine is one step to the right, and the maximum comes one step after the last.
    places = {percentile: -math.log10(1 - percentile / 100)
              for case in cases for percentile in latency_curve(case) if percentile < 100}
    places[100] = max(places.values(), default=0) + 1
    names = {place: "max" if percentile == 100 else f"{percentile:.10g}" for percentile, place in places.items()
             if percentile in (50, 100) or abs(place - round(place)) < 1e-6}
    lines = [Line(series, [(exactly(places[at]), exactly(latency)) for at, latency in latency_curve(case).items()])
             for case, series in with_series(cases)]
    body = Lines(Steps("percentile", names), Axis("latency (lower is better)", units.duration), lines)
    pooled = all(case.json.get("latency_curve") for case in cases)
    yield chart(setting, "latency by percentile", body, cases, "All rounds together." if pooled else "Round medians.")


def cpu_against_p99(setting: Setting) -> Iterator[Chart]:
    x, y = "cpu_ns_per_op", "latency_p99_ns"
    cases = [case for case in setting.cases if x in case.metrics and y in case.metrics]
    if cases:
        lines = [Line(series, [(case.metrics[x], case.metrics[y])]) for case, series in with_series(cases)]
        body = Lines(axis_of(x, cases[0], from_zero=False), axis_of(y, cases[0], from_zero=False), lines)
        yield chart(setting, "CPU against p99", body, cases)


def of_setting(setting: Setting) -> list[Chart]:
    if setting.workload == "idle":
        return [*bars(setting, "wakeups_per_second"), *bars(setting, "cpu_cores")]
    throughput = "bytes_per_second" if setting.workload == "stream" else "ops_per_second"
    return [
        *bars(setting, "slo_ops_per_second"), *bars(setting, throughput), *latency_by_percentile(setting),
        *bars(setting, "cpu_ns_per_op"), *cpu_against_p99(setting), *bars(setting, "wakeups_per_op"),
        *bars(setting, "syscalls_per_op"), *bars(setting, "bytes_per_idle_connection"),
    ]


def along(sweep: Sweep, key: str) -> Iterator[Chart]:
    # Steps are spaced by their logarithm, and zero stands a decade before the first of the others.
    zero = min(step for step in sweep.steps if step > 0) / 10
    places = {step: math.log10(step or zero) for step in sorted(sweep.steps)}
    by_label: dict[str, dict[float, Case]] = {}
    for step, place in places.items():
        for case in sweep.steps[step]:
            if key in case.metrics:
                by_label.setdefault(case.label, {})[place] = case
    by_label = {label: cases for label, cases in by_label.items() if len(cases) > 1}
    if not by_label:
        return
    groups = [list(cases.values()) for cases in by_label.values()]
    lines = [Line(series, [(exactly(place), case.metrics[key]) for place, case in cases.items()])
             for cases, series in zip(by_label.values(), series_of(groups))]
    axis = STEP_AXES[sweep.axis]
    steps = Steps(f"{axis.label} (log scale)", {place: axis.format(step) for step, place in places.items()})
    drawn = chart(sweep, f"{METRICS[key].name} against {axis.label}", Lines(steps, axis_of(key, groups[0][0]), lines),
                  [case for cases in groups for case in cases])
    if any(len({case.json.get("group") for case in cases}) > 1 for cases in groups):
        drawn.notes.append("The steps ran at different times.")
    yield drawn


def of_sweep(sweep: Sweep) -> list[Chart]:
    # In an open loop the throughput is given, and latency is what varies.
    open_loop = sweep.axis == "rate" or "rate" in sweep.params
    keys = ["latency_p50_ns", "latency_p99_ns"] if open_loop else ["ops_per_second"]
    return [chart for key in ["slo_ops_per_second", *keys, "cpu_ns_per_op"] for chart in along(sweep, key)]
