"""Numbers as people read them, and users' text made fit to print."""

import json
import re
from collections.abc import Sequence

# Control characters and lone surrogates, which XML and UTF-8 cannot hold, and overrides of text direction.
UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff\ufffe\uffff]")


def text(value: object) -> str:
    """Any JSON value as one printable line."""
    line = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return UNPRINTABLE.sub("\ufffd", " ".join(line.split()))


def number(value: float) -> str:
    """Three significant digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if 1000 <= rounded < 1e7 else f"{rounded:g}"


def scaled(value: float, step: int, units: Sequence[str]) -> str:
    for unit in units[:-1]:
        if abs(value) < step - 0.5:
            return number(value) + unit
        value /= step
    return number(value) + units[-1]


def count(value: float) -> str:
    return scaled(value, 1000, ["", "k", "M", "G"])


def duration(nanoseconds: float) -> str:
    return scaled(nanoseconds, 1000, [" ns", " µs", " ms", " s"]) if nanoseconds else "0"


def size(size_bytes: float) -> str:
    return scaled(size_bytes, 1024, [" B", " KiB", " MiB", " GiB"])


def ratio(value: float) -> str:
    return f"{value:.2f}" if 0.1 <= value < 10 else number(value)
