"""A matplotlib figure laid out by hand, in points from its top left corner.

Automatic layout draws each figure twice over, and shrinks the plot when the labels grow. Here the figure grows.
"""

import functools
import io
import warnings
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

WIDTH = 380  # Narrow enough to be read on a phone.
MARGIN = 8
TEXT_SIZE = 10
LINE_SPACING = 1.3
INK, FAINT_INK, GRID = "#1c1c1c", "#595959", "#e3e3e3"
FONTS = ["DejaVu Sans", "WenQuanYi Micro Hei", "Noto Sans CJK JP"]


@functools.cache
def apply_settings() -> None:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    matplotlib.rcdefaults()
    matplotlib.rcParams.update({
        "text.parse_math": False,  # Users' dollar signs stay dollar signs.
        "svg.fonttype": "none", "svg.hashsalt": "unpark",
        "font.family": [name for name in FONTS if name in installed] + ["sans-serif"], "font.size": TEXT_SIZE,
        "text.color": INK, "xtick.color": FAINT_INK, "ytick.color": FAINT_INK,
        "xtick.labelsize": TEXT_SIZE - 1, "ytick.labelsize": TEXT_SIZE - 1,
        "xtick.bottom": False, "ytick.left": False, "grid.color": GRID, "axes.axisbelow": True,
        "axes.spines.top": False, "axes.spines.right": False, "axes.edgecolor": "#9a9a9a",
        "hatch.linewidth": 1.2, "text.hinting": "no_hinting",
        "axes.titley": 1,  # A fixed place for the unused title saves measuring every mark.
    })
    # A character that no font has shows as a box in the PNG. The SVG leaves it to the viewer's fonts.
    warnings.filterwarnings("ignore", "Glyph .* missing")


@functools.cache
def character_width(character: str) -> float:
    font = font_manager.FontProperties(size=1)
    return float(text_to_path.get_text_width_height_descent(f"|{character}|", font, False)[0]
                 - text_to_path.get_text_width_height_descent("||", font, False)[0])


def text_width(text: str, size: float = TEXT_SIZE) -> float:
    return size * sum(map(character_width, text))


def wrap(text: str, width: float, size: float = TEXT_SIZE, max_lines: int = 3) -> list[str]:
    """Breaks at spaces where it can. What does not fit loses its middle, since names differ at their ends."""
    lines: list[str] = []
    while text:
        if len(lines) == max_lines - 1 and fitting(text, width, size) < len(text):
            return [*lines, "…" + text[-fitting(text[::-1], width - size, size):]]
        end = fitting(text, width, size)
        if end < len(text) and " " in text[:end + 1]:
            end = text.rindex(" ", 0, end + 1)
        lines.append(text[:end])
        text = text[end:].lstrip()
    return lines


def fitting(text: str, width: float, size: float) -> int:
    """How many of the leading characters fit."""
    for count, character in enumerate(text):
        width -= size * character_width(character)
        if width < -0.01:
            return max(count, 1)
    return len(text)


class Canvas:
    """Content is added from the top down, and `bottom` is where the next piece starts."""

    def __init__(self) -> None:
        apply_settings()
        self.figure = Figure()
        self.bottom: float = MARGIN
        self._flip = Affine2D()
        self.points = self._flip + self.figure.dpi_scale_trans
        self._plots: list[tuple[Any, float, float, float, float]] = []

    def text(self, x: float, y: float, lines: list[str], size: float = TEXT_SIZE, **style: Any) -> None:
        """Writes lines whose block begins at `y`."""
        for row, line in enumerate(lines):
            self.figure.text(x, y + size * (1 + row * LINE_SPACING), line, size=size, transform=self.points, **style)

    def paragraph(self, text: str, size: float = TEXT_SIZE, **style: Any) -> None:
        bold = 1.15 if style.get("weight") else 1
        lines = wrap(text, WIDTH - 2 * MARGIN, size * bold, max_lines=5)
        self.text(MARGIN, self.bottom, lines, size, **style)
        self.bottom += len(lines) * size * LINE_SPACING + 2

    def plot(self, left: float, right: float, height: float) -> Any:
        axes = self.figure.add_axes((0, 0, 1, 1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_label_coords(0, 0)  # These labels are unused, and finding them a place is slow.
        self._plots.append((axes, left, right, self.bottom, height))
        self.bottom += height
        return axes

    def save(self) -> tuple[bytes, bytes]:
        """The figure as SVG and as PNG."""
        total = self.bottom + MARGIN
        self.figure.set_size_inches(WIDTH / 72, total / 72)
        self._flip.scale(1 / 72, -1 / 72).translate(0, total / 72)
        for axes, left, right, top, height in self._plots:
            axes.set_position((left / WIDTH, 1 - (top + height) / total, (right - left) / WIDTH, height / total))
        svg, png = io.BytesIO(), io.BytesIO()
        self.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
        self.figure.savefig(png, format="png", dpi=144, pil_kwargs={"compress_level": 3})
        return svg.getvalue(), png.getvalue()
