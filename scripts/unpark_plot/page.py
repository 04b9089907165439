"""Arranges verdicts, charts and details for page.html."""

import base64
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from . import charts, grouping, metrics, params, units
from .gallery import Section
from .report import Case, Json, Report
from .styles import style_of

KINDS = {
    "driver": "unpark's own runtime, on this back end",
    "model": "another I/O model",
    "peer": "the real library, with none of unpark's runtime",
    "floor": "a bare loop with no features",
    "user": "your own server",
}


@dataclass
class Verdicts:
    """The comparisons of one setting with one baseline: by the label of the case, then by metric."""

    setting: str
    baseline: str
    rows: dict[tuple[str, str], dict[str, Json]] = field(default_factory=dict)

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(key for row in self.rows.values() for key in row))

    @property
    def reasons(self) -> list[str]:
        """Why some are inconclusive."""
        cells = (cell for row in self.rows.values() for cell in row.values())
        return list(dict.fromkeys(cell["reason"] for cell in cells if cell.get("reason")))


def compared_labels(report: Report, comparison: Json) -> tuple[str, str]:
    if "case" not in comparison or "baseline_case" not in comparison:
        return comparison["backend"] + report.suffix, comparison["baseline"] + report.suffix
    case, baseline = (report.cases[int(comparison[key])] for key in ("case", "baseline_case"))
    # A baseline of another setting, such as fewer threads, has to say so.
    others = {key: baseline.params.get(key, params.IMPLIED.get(key, "none"))
              for key in case.params | baseline.params if case.params.get(key) != baseline.params.get(key)}
    return case.label, baseline.label + (f" with {params.describe(others)}" if others else "")


def verdicts_by_workload(reports: list[Report]) -> dict[str, list[Verdicts]]:
    tables: dict[str, dict[Hashable, Verdicts]] = defaultdict(dict)
    for report in reports:
        for comparison in report.json["comparisons"]:
            label, baseline = compared_labels(report, comparison)
            setting = params.describe(params.of_setting(comparison["params"]))
            key = setting, baseline, comparison.get("baseline_case")
            table = tables[units.text(comparison["workload"])].setdefault(key, Verdicts(setting, baseline))
            table.rows.setdefault((comparison["backend"], label), {})[comparison["metric"]] = comparison
    return {workload: list(found.values()) for workload, found in tables.items()}


def flattened(value: Json, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, item in value.items():
        name = prefix + key.replace("_", " ")
        if isinstance(item, dict) and not prefix:
            yield from flattened(item, f"{name}: ")
        elif key == "memory_bytes" and not prefix:
            yield "memory", units.size(item)
        elif isinstance(item, float):
            yield name, units.number(item)
        else:
            yield name, "unknown" if item is None else units.text(item)


def environment_rows(reports: list[Report]) -> dict[str, list[str]]:
    columns = []
    for report in reports:
        suite = report.json["suite"]
        run = {"started": report.json.get("started"), "suite": suite.get("name"), "seed": suite.get("seed")}
        columns.append(dict(flattened({key: value for key, value in run.items() if value is not None}))
                       | dict(flattened(report.json["environment"])))
    return {name: [column.get(name, "unknown") for column in columns] for column in columns for name in column}


def known_metrics(cases: list[Case]) -> list[str]:
    return [key for key in metrics.METRICS if any(key in case.metrics for case in cases)]


def grouped(pairs: Iterator[tuple[str, Any]]) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def render(reports: list[Report], sections: list[Section]) -> str:
    cases = [case for report in reports for case in report.cases]
    by_workload = grouped((section.subject.workload, section) for section in sections)
    # Every value passes through `finalize` and is then escaped, so users' text stays text.
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True, finalize=lambda value: value if hasattr(value, "__html__")
        else units.text(value))
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("page.html").render(
        reports=reports,
        verdicts=verdicts_by_workload(reports),
        workloads={workload: by_workload[workload] for workload in dict.fromkeys(case.workload for case in cases)},
        left_out=sum(section.left_out for section in sections),
        kinds=grouped((KINDS[kind], backend) for backend, kind in
                      {case.backend: case.json.get("kind") for case in cases}.items() if kind),
        flagged=grouped((flag, case) for case in cases for flag in case.flags),
        flag_meanings={flag: meaning for report in reports for flag, meaning in report.json.get("flags", {}).items()},
        not_ok={status: grouped((case.json["reason"] or "no reason given", case)
                                for case in cases if case.status == status) for status in ("failed", "skipped")},
        environment=environment_rows(reports),
        charts=charts, grouping=grouping, metrics=metrics, params=params, units=units,
        known_metrics=known_metrics, style_of=style_of)
