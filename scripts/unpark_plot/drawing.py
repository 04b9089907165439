"""Draws a chart."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from matplotlib import ticker
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from . import units
from .canvas import FAINT_INK, INK, LINE_SPACING, MARGIN, TEXT_SIZE, WIDTH, Canvas, text_width, wrap
from .figures import Axis, Bars, Chart, Lines, Series, Steps
from .report import Estimate

LINE_HEIGHT = TEXT_SIZE * LINE_SPACING
SMALL_SIZE = TEXT_SIZE - 1
WIDEST_LABEL = 150
BAR_HEIGHT = 11
PLOT_LEFT, PLOT_RIGHT, PLOT_HEIGHT = 54, WIDTH - 22, 200
LOGARITHMIC_SPREAD = 12
INTERVAL_REACH = 2
HATCHES = [None, "/////", "\\\\\\\\\\", "xxxxx", "....."]
DASHES = ["-", "--", ":", "-."]
STARS = ["*", (4, 1, 0)]  # They look smaller than other markers of their size.
FILLS = ["full", "none", "left", "bottom", "right"]


def scale(axis: Any, unit: Axis, values: Sequence[Estimate], marks: int, may_be_logarithmic: bool = True) -> str:
    """Sets the range and the marks of one of matplotlib's axes, and returns its label."""
    # A wild interval runs off the edge, rather than squeezing every median into one line.
    medians = [value.median for value in values]
    low = max(min(min(value) for value in values), min(medians) / INTERVAL_REACH)
    high = min(max(max(value) for value in values), max(medians) * INTERVAL_REACH or math.inf)
    logarithmic = may_be_logarithmic and low > 0 and high > low * LOGARITHMIC_SPREAD
    limits = (low / 1.25, high * 1.25)
    if logarithmic:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})
        finer = (1, 2, 5) if high < low * 10 ** (marks / 3) else (1, 3) if high < low * 10 ** (marks / 2) else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=finer, numticks=marks + 2))
        axis.set_minor_locator(ticker.NullLocator())
    else:
        # The least room keeps marks apart in their three digits.
        room = max((high - low) * 0.08, high * 0.03) or 1
        limits = (0 if unit.from_zero else max(low - room, 0), high + room)
        binary_step = 2.0 ** math.ceil(math.log2(max((limits[1] - limits[0]) / marks, 1)))
        axis.set_major_locator(ticker.MultipleLocator(binary_step) if unit.format is units.size
                               else ticker.MaxNLocator(marks, steps=[1, 2, 5, 10]))
    axis.axes.set(**{f"{axis.axis_name}lim": limits})
    axis.set_major_formatter(lambda value, _: unit.format(value))
    axis.grid(True)
    return unit.label + (", log scale" if logarithmic else "")


def mark_steps(axes: Any, steps: Steps, places: Sequence[float]) -> str:
    low, high = min(places), max(places)
    room = (high - low) * 0.05 or 1
    points_per_unit = (PLOT_RIGHT - PLOT_LEFT) / (high - low + 2 * room)
    shown, free_from = {}, -math.inf
    for place, name in sorted(steps.names.items()):
        half = text_width(name, SMALL_SIZE) / 2 + 2
        if low <= place <= high and place * points_per_unit - half > free_from:
            shown[place], free_from = name, place * points_per_unit + half
    axes.set_xlim(low - room, high + room)
    axes.set_xticks(list(shown), list(shown.values()))
    axes.xaxis.grid(True)
    return steps.label


def label_below(canvas: Canvas, label: str) -> None:
    canvas.text(WIDTH / 2, canvas.bottom + 20, [label], color=FAINT_INK, ha="center")
    canvas.bottom += 40


def draw_bars(canvas: Canvas, body: Bars) -> None:
    labels = [wrap(bar.series.label, WIDEST_LABEL) for bar in body.bars]
    left = MARGIN + max((text_width(line) for lines in labels for line in lines), default=0) + 8
    right = WIDTH - MARGIN - max(text_width(bar.text) for bar in body.bars) - 10
    edges = [0, *itertools.accumulate(len(lines) * LINE_HEIGHT + 5 for lines in labels)]
    top, axes, whiskers = canvas.bottom, canvas.plot(left, right, edges[-1]), []
    for (series, value, text), lines, (above, below) in zip(body.bars, labels, itertools.pairwise(edges)):
        middle = (above + below) / 2
        canvas.text(left - 6, top + above + 2.5, lines, ha="right")
        canvas.text(WIDTH - MARGIN, top + middle - LINE_HEIGHT / 2, [text], ha="right")
        if value:
            hatch, colour = HATCHES[series.variant % len(HATCHES)], series.style.colour
            axes.add_artist(Rectangle((0, middle - BAR_HEIGHT / 2), value.median, BAR_HEIGHT, hatch=hatch,
                                      facecolor="white" if hatch else colour, edgecolor=colour, linewidth=0.6))
            whiskers += [[(value.low, middle), (value.high, middle)],
                         *([(end, middle - 3), (end, middle + 3)] for end in (value.low, value.high))]
    # A white edge keeps the whisker visible on a dark bar.
    for colour, width in (("white", 2.2), (INK, 0.9)):
        axes.add_collection(LineCollection(whiskers, colors=colour, linewidths=width), autolim=False)
    axes.set(ylim=(edges[-1], 0), yticks=[])
    values = [bar.value for bar in body.bars if bar.value]
    label_below(canvas, scale(axes.xaxis, body.axis, values, int((right - left) / 44), may_be_logarithmic=False))


def pen(series: Series, joined: bool) -> dict[str, Any]:
    return {"color": series.style.colour, "marker": series.style.marker, "linewidth": 1.3,
            "markersize": (5 if joined else 7) * (1.4 if series.style.marker in STARS else 1),
            "fillstyle": FILLS[series.variant % len(FILLS)], "markeredgewidth": 0.9,
            "linestyle": DASHES[series.variant % len(DASHES)] if joined else "none"}


def draw_key(canvas: Canvas, all_series: Sequence[Series], joined: bool) -> None:
    sample = 24
    labels = [wrap(series.label, WIDTH - 2 * MARGIN - sample - 6, SMALL_SIZE, 1) for series in all_series]
    column_width = sample + 6 + max((text_width(line, SMALL_SIZE) for lines in labels for line in lines), default=0)
    columns = max(1, min(int((WIDTH - 2 * MARGIN) / column_width), 4))
    for place, (series, lines) in enumerate(zip(all_series, labels)):
        x = MARGIN + place % columns * (WIDTH - 2 * MARGIN) / columns
        y = canvas.bottom + place // columns * LINE_HEIGHT
        canvas.figure.add_artist(Line2D([x, x + 10, x + 20], [y + 6] * 3, markevery=[1], transform=canvas.points,
                                        **pen(series, joined)))
        canvas.text(x + sample, y, lines, SMALL_SIZE)
    canvas.bottom += math.ceil(len(labels) / columns) * LINE_HEIGHT + 6


def draw_lines(canvas: Canvas, body: Lines) -> None:
    top = canvas.bottom
    canvas.bottom += LINE_HEIGHT + 8
    axes, joined = canvas.plot(PLOT_LEFT, PLOT_RIGHT, PLOT_HEIGHT), isinstance(body.x, Steps)
    xs, ys = zip(*(point for line in body.lines for point in line.points))
    # On an axis of steps, the series stand slightly side by side, so that equal values hide no marker.
    stride = (max(xs).median - min(xs).median) * min(0.015, 0.06 / len(body.lines)) if joined else 0
    whiskers, colours = [], []
    for place, (series, points) in enumerate(body.lines):
        shift = stride * (place - (len(body.lines) - 1) / 2)
        points = [(Estimate(*(value + shift for value in x)), y) for x, y in points]
        axes.add_artist(Line2D([x.median for x, _ in points], [y.median for _, y in points], **pen(series, joined)))
        spans = [[(x.low, y.median), (x.high, y.median)] for x, y in points if x.low != x.high]
        spans += [[(x.median, y.low), (x.median, y.high)] for x, y in points if y.low != y.high]
        whiskers += spans
        colours += [series.style.colour] * len(spans)
    axes.add_collection(LineCollection(whiskers, colors=colours, linewidths=0.8, zorder=1.5), autolim=False)
    canvas.text(MARGIN, top, [scale(axes.yaxis, body.y, ys, 7)], color=FAINT_INK)
    label_below(canvas, mark_steps(axes, body.x, [x.median for x in xs]) if isinstance(body.x, Steps)
                else scale(axes.xaxis, body.x, xs, 5))
    draw_key(canvas, [line.series for line in body.lines], joined)


def compose(chart: Chart) -> Canvas:
    canvas = Canvas()
    canvas.paragraph(chart.title, TEXT_SIZE + 2, weight="bold")
    canvas.paragraph(chart.subtitle)
    canvas.bottom += 4
    if isinstance(chart.body, Bars):
        draw_bars(canvas, chart.body)
    else:
        draw_lines(canvas, chart.body)
    canvas.paragraph(" ".join(chart.notes), SMALL_SIZE, color=FAINT_INK)
    return canvas
