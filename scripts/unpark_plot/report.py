"""Reads reports and checks them against the schema."""

import functools
import itertools
import json
import os
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jsonschema

from . import params, units

SCHEMA = Path(__file__).resolve().parents[2] / "results" / "report.schema.json"
MAX_REPORT_BYTES = 2 << 30
LARGEST_NUMBER = 1e30
Json = dict[str, Any]


class BadInput(Exception):
    """What the user gave cannot be used. The message names the file and the cause."""


class Estimate(NamedTuple):
    median: float
    low: float
    high: float


@dataclass(frozen=True)
class Case:
    report: int  # The place of its report on the command line.
    workload: str
    backend: str
    label: str
    params: params.Params
    metrics: dict[str, Estimate]  # Without the unknown ones.
    json: Json

    @property
    def status(self) -> str:
        return str(self.json["status"])

    @property
    def flags(self) -> list[str]:
        return list(self.json["flags"])

    @property
    def slo(self) -> Json:
        """Empty without a goal."""
        return self.json.get("slo") or {}

    @property
    def latency_by_size(self) -> list[Json]:
        return list(self.json.get("latency_by_size", []))


@dataclass(frozen=True)
class Report:
    name: str
    suffix: str  # Ends its labels, to tell them from those of other reports.
    cases: list[Case]
    json: Json


def estimate(value: Json) -> Estimate:
    return Estimate(value["median"], value["low"], value["high"])


def series_label(case: Json) -> str:
    """A report's label holds what varies in its group. A chart's must stay the same from group to group."""
    label: str = case.get("label", case["backend"])
    for key in case["params"]:
        label = re.sub(rf" {re.escape(key)}=\S+", "", label)
    policy = params.describe_policy(case["params"])
    return f"{label} ({policy})" if policy else label


def read_case(report: int, suffix: str, case: Json) -> Case:
    known = schema()["$defs"]["case"]["properties"]["metrics"]["properties"]
    metrics = {key: estimate(value) for key, value in case["metrics"].items() if value and key in known}
    return Case(report, units.text(case["workload"]), case["backend"],
                units.text(series_label(case) + suffix), params.of_setting(case["params"]),
                metrics if case["status"] == "ok" else {}, case)


@functools.cache
def schema() -> Json:
    return dict(json.loads(SCHEMA.read_bytes()))


def slimmed(entry: Json) -> Json:
    """Drops each case's rounds as soon as it is parsed: they are most of a report, and nothing draws them."""
    if "metrics" in entry and isinstance(entry.get("rounds"), list):
        entry.update(round_count=len(entry["rounds"]), rounds=[])
    return entry


def check_numbers(value: Any) -> None:
    """Python's parser accepts NaN and infinity, and no axis can hold them."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            check_numbers(item)
    elif isinstance(value, int | float) and not abs(value) < LARGEST_NUMBER:
        raise ValueError(f"the number {value!s:.40} is out of range")


def parse(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_REPORT_BYTES:
                raise BadInput(f"{path}: larger than the limit of {units.size(MAX_REPORT_BYTES)}")
            if not file.peek():
                raise BadInput(f"{path}: the file is empty")
            document = json.load(file, object_hook=slimmed)
        check_numbers(document)
        return document
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: truncated or not valid JSON: {error}") from error


def check(path: Path, document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != "unpark-report":
        raise BadInput(f"{path}: not an unpark report; `unpark run --out FILE` writes one")
    version = schema()["properties"]["version"]["const"]
    if document.get("version") != version:
        raise BadInput(f"{path}: the report has version {document.get('version')}, and this unpark reads {version}")
    first = itertools.islice(jsonschema.Draft202012Validator(schema()).iter_errors(document), 1)
    if error := jsonschema.exceptions.best_match(first):
        raise BadInput(f"{path}: at {error.json_path}: {textwrap.shorten(error.message, 200)}")
    for place, comparison in enumerate(document["comparisons"]):
        if any(comparison.get(key, -1) >= len(document["cases"]) for key in ("case", "baseline_case")):
            raise BadInput(f"{path}: comparisons[{place}] refers to a case that is not in the report")


def short_names(paths: Sequence[Path]) -> list[str]:
    """The least part of each path that tells them all apart."""
    whole = [path.absolute() for path in paths]
    for names in ([path.stem for path in whole], [path.parent.name for path in whole]):
        if len(set(names)) == len(names):
            return names
    return [f"{path.stem} {place}" for place, path in enumerate(paths, 1)]


def load(paths: Sequence[Path]) -> list[Report]:
    reports = []
    for place, (path, name) in enumerate(zip(paths, short_names(paths))):
        document = parse(path)
        check(path, document)
        suffix = f" · {name}" if len(paths) > 1 else ""
        cases = [read_case(place, suffix, case) for case in document["cases"]]
        reports.append(Report(units.text(name), suffix, cases, document))
    return reports
