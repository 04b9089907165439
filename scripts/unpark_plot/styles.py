"""The look of each back end, the same in every chart of every report."""

import zlib
from typing import NamedTuple


class Style(NamedTuple):
    colour: str
    marker: str | tuple[int, int, int]  # In matplotlib's notation.


# Okabe and Ito's colours, and others placed as far from them as simulated colour blindness allows. So many
# colours cannot identify a back end alone, so each also has a marker, and every chart names its back ends.
BUILT_IN = {
    "asio": Style("#e69f00", "s"),
    "epoll": Style("#0072b2", "o"),
    "uring": Style("#d55e00", "D"),
    "poll": Style("#aa88aa", "<"),
    "select": Style("#551166", ">"),
    "nonblocking": Style("#ddbbcc", "X"),
    "threads": Style("#775577", "P"),
    "fibers": Style("#56b4e9", "*"),
    "asio-native": Style("#996633", "p"),
    "asio-native-uring": Style("#aabb66", "h"),
    "libuv": Style("#009e73", "^"),
    "tokio": Style("#000000", "v"),
    "bare-epoll": Style("#003399", (4, 1, 0)),
    "bare-uring": Style("#771100", "d"),
}
SPARE_COLOURS = ["#99cc99", "#773333", "#333344"]
SPARE_MARKERS = "osD^vPX"


def style_of(backend: str) -> Style:
    """A user's own server gets its style from its name alone, so that it keeps it from report to report."""
    name = backend.partition("#")[0]
    if name in BUILT_IN:
        return BUILT_IN[name]
    digest = zlib.crc32(name.encode(errors="replace"))
    return Style(SPARE_COLOURS[digest % len(SPARE_COLOURS)], SPARE_MARKERS[digest % len(SPARE_MARKERS)])
