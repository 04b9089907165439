"""Decides which charts are drawn, and writes their files."""

import gc
import itertools
import os
import re
import signal
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from . import charts, drawing
from .figures import Chart
from .grouping import Setting, Sweep, settings_of, sweeps_of
from .report import Report

# Room for the full suite. Far beyond it, drawing takes minutes and the page outgrows a browser.
DEFAULT_MAX_CHARTS = 400


@dataclass
class Picture:
    chart: Chart
    name: str = ""  # Of its files, without the suffix.
    svg: bytes = b""


@dataclass
class Section:
    subject: Setting | Sweep
    pictures: list[Picture] = field(default_factory=list)
    left_out: int = 0  # Charts beyond the limit.


def sections_of(reports: list[Report], max_charts: int) -> list[Section]:
    """Workloads take turns, so that each keeps its first sweeps and settings if there are too many charts."""
    settings = settings_of(case for report in reports for case in report.cases)
    subjects: list[Setting | Sweep] = [*sweeps_of(settings), *settings]
    sections = [Section(subject) for subject in subjects]
    queues = defaultdict(list)
    for section in sections:
        queues[section.subject.workload, type(section.subject)].append(section)
    for section in filter(None, itertools.chain(*itertools.zip_longest(*queues.values()))):
        subject = section.subject
        wanted = charts.of_sweep(subject) if isinstance(subject, Sweep) else charts.of_setting(subject)
        section.pictures = [Picture(chart) for chart in wanted[:max_charts]]
        section.left_out = len(wanted) - len(section.pictures)
        max_charts -= len(section.pictures)
    return sections


def file_names(pictures: list[Picture]) -> Iterator[str]:
    """Short, distinct, and safe in any shell and file system, whatever the titles hold."""
    uses: dict[str, int] = defaultdict(int)
    for picture in pictures:
        words = f"{picture.chart.title} {picture.chart.subtitle}".lower().replace("µ", "u").replace("/s", "")
        name = "-".join(re.findall("[a-z0-9]+", re.sub(r"(?<=\d),(?=\d)", "", words)))[:120]
        uses[name] += 1
        yield name if uses[name] == 1 else f"{name}_{uses[name]}"


def write_files(chart: Chart, stem: Path) -> bytes:
    svg, png = drawing.compose(chart).save()
    stem.with_suffix(".svg").write_bytes(svg)
    stem.with_suffix(".png").write_bytes(png)
    return svg


def draw(pictures: list[Picture], folder: Path) -> None:
    for picture, name in zip(pictures, file_names(pictures)):
        picture.name = name
    # Without this, each worker's collector keeps walking the reports that it inherited.
    gc.freeze()
    workers = max(1, min(len(os.sched_getaffinity(0)), len(pictures)))
    with ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)) as pool:
        drawn = pool.map(write_files, [each.chart for each in pictures], [folder / each.name for each in pictures])
        for picture, svg in zip(pictures, drawn):
            picture.svg = svg
