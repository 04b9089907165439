"""`unpark trace`, as a user runs it."""
import collections
import json
import re

import pytest


def trace(cli, line):
    text = cli(f"trace {line} --out t.json").stdout
    return json.loads((cli.folder / "t.json").read_text())["traceEvents"], text


def names(events, category):
    return collections.Counter(e["name"] for e in events if e.get("cat") == category and e["ph"] in "Xi")


def nanoseconds(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event.get("dur", 0) * 1000)


@pytest.mark.parametrize("backend", ["epoll", "asio"])
def test_a_timeline_has_phases_tasks_parks_and_registrations(cli, backend):
    events, text = trace(cli, f"echo --backend {backend} --connections 1 --rate 1k")
    assert set(names(events, "phase")) == {"timers", "pending", "idle/prepare", "poll", "check", "close"}
    assert names(events, "registration")
    assert all(place in text for place in names(events, "task"))
    assert int(re.search(r"I/O +(\d+)", text)[1]) == names(events, "wake")["I/O"] > 0


@pytest.mark.parametrize("workload, cause", [("sleep", "timer"), ("pool", "pool"), ("wake", "another thread")])
def test_each_park_has_an_arrow_from_its_cause(cli, workload, cause):
    events, _ = trace(cli, f"{workload} --duration 200ms")
    parks = [e for e in events if e.get("cat") == "park"]
    assert collections.Counter(e["args"]["woken_by"] for e in parks).most_common(1)[0][0] == cause
    assert (parks[0]["args"]["timeout_us"] is None) == (cause != "timer")
    starts, ends = ([e for e in events if e["ph"] == side] for side in "sf")
    assert len(parks) == len(starts) == len(ends)
    for park, start, end in zip(parks, starts, ends):
        assert start["id"] == end["id"] and end["tid"] == park["tid"] != start["tid"]
        assert nanoseconds(start)[0] <= nanoseconds(end)[0] <= nanoseconds(park)[1]


def test_spans_nest_on_every_track(cli):
    events, _ = trace(cli, "echo --threads 2 --connections 4 --rate 2k")
    open_ends = collections.defaultdict(list)
    for event in (e for e in events if e["ph"] == "X"):
        start, end = nanoseconds(event)
        stack = open_ends[event["tid"]]
        while stack and stack[-1] <= start:
            stack.pop()
        assert not stack or end <= stack[-1]
        stack.append(end)
    assert len(open_ends) == 4


def test_a_long_recording_keeps_only_the_latest_events(cli):
    events, text = trace(cli, "fork-join")
    assert len(events) < 210_000
    assert "leaves out the first" in text
