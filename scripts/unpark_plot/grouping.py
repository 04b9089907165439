"""Sorts the cases of all reports into what belongs in one chart."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from . import params
from .report import BadInput, Case

# The parameters that can be a chart's horizontal axis, in the order in which their charts come.
AXES = ("rate", "connections", "idle", "size", "reply-size", "service-time", "pipeline", "threads")
MAX_CASES_IN_A_CHART = 200


@dataclass
class Setting:
    """One workload with one set of parameters, on every back end that ran it."""

    workload: str
    params: params.Params
    repeat: int  # Counts the earlier groups with these parameters. Only cases of one group ran interleaved.
    cases: list[Case] = field(default_factory=list)


@dataclass
class Sweep:
    """Settings that differ in one number."""

    workload: str
    params: params.Params  # Those that they share.
    repeat: int
    axis: str
    steps: dict[float, list[Case]] = field(default_factory=dict)


def describe(section: Setting | Sweep) -> str:
    parts = [params.describe(section.params), f"group {section.repeat + 1}" if section.repeat else ""]
    return ", ".join(filter(None, parts))


def settings_of(cases: Iterable[Case]) -> list[Setting]:
    settings: dict[Hashable, Setting] = {}
    repeats: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
    for case in cases:
        key = case.workload, frozenset(case.params.items())
        groups = repeats[case.report, key]
        repeat = groups.setdefault(case.json.get("group"), len(groups))
        settings.setdefault((key, repeat), Setting(case.workload, case.params, repeat)).cases.append(case)
    for setting in settings.values():
        if len(setting.cases) > MAX_CASES_IN_A_CHART:
            raise BadInput(f"one chart of {setting.workload} would hold {len(setting.cases)} cases, and the limit is "
                           f"{MAX_CASES_IN_A_CHART}; overlay fewer reports")
        # A back end's cases stand together, whichever reports they come from.
        places = {name: place for place, name in enumerate(dict.fromkeys(case.backend for case in setting.cases))}
        setting.cases.sort(key=lambda case: places[case.backend])
    return list(settings.values())


def sweeps_of(settings: list[Setting]) -> list[Sweep]:
    sweeps: dict[Hashable, Sweep] = {}
    for axis in AXES:
        for setting in settings:
            step = setting.params.get(axis, params.IMPLIED.get(axis))
            measured = [case for case in setting.cases if case.metrics]
            if isinstance(step, int | float) and step >= 0 and measured:
                shared = {key: value for key, value in setting.params.items() if key != axis}
                key = setting.workload, frozenset(shared.items()), setting.repeat, axis
                sweeps.setdefault(key, Sweep(setting.workload, shared, setting.repeat, axis)).steps[step] = measured
    return [sweep for sweep in sweeps.values() if len(sweep.steps) > 1]
