"""What a chart shows, apart from how it is drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from .report import Estimate
from .styles import Style


class Axis(NamedTuple):
    label: str
    format: Callable[[float], str]
    from_zero: bool = True  # Unless its values spread so widely that it turns logarithmic.


class Steps(NamedTuple):
    """An axis with its own marks: their names by position."""

    label: str
    names: dict[float, str]


class Series(NamedTuple):
    label: str
    style: Style
    variant: int  # Tells apart the series of one back end: its policies, or its reports.


class Bar(NamedTuple):
    series: Series
    value: Estimate | None
    text: str


class Line(NamedTuple):
    series: Series
    points: list[tuple[Estimate, Estimate]]


@dataclass
class Bars:
    axis: Axis
    bars: list[Bar]


@dataclass
class Lines:
    x: Axis | Steps
    y: Axis
    lines: list[Line]


@dataclass
class Chart:
    title: str
    subtitle: str
    body: Bars | Lines
    notes: list[str] = field(default_factory=list)
