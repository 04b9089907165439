"""`unpark trace`, as a user runs it."""
import collections
import json
import re
import subprocess

import pytest


def run(unpark, *words):
    return subprocess.run([unpark, "trace", *map(str, words)], capture_output=True, text=True, timeout=120)


def trace(unpark, tmp_path, *words):
    done = run(unpark, *words, "--out", tmp_path / "t.json")
    assert done.returncode == 0, done.stderr
    return json.loads((tmp_path / "t.json").read_text())["traceEvents"], done.stdout


def names(events, category):
    return collections.Counter(e["name"] for e in events if e.get("cat") == category and e["ph"] in "Xi")


def nanoseconds(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event.get("dur", 0) * 1000)


@pytest.mark.parametrize("backend", ["epoll", "asio"])
def test_a_timeline_has_phases_tasks_parks_and_registrations(unpark, tmp_path, backend):
    events, text = trace(unpark, tmp_path, "echo", "--backend", backend, "--connections", 1, "--rate", "1k")
    assert set(names(events, "phase")) == {"timers", "pending", "idle/prepare", "poll", "check", "close"}
    assert names(events, "registration")
    assert all(place in text for place in names(events, "task"))
    assert int(re.search(r"I/O +(\d+)", text)[1]) == names(events, "wake")["I/O"] > 0


@pytest.mark.parametrize("workload, cause", [("sleep", "timer"), ("pool", "pool"), ("wake", "another thread")])
def test_each_park_has_an_arrow_from_its_cause(unpark, tmp_path, workload, cause):
    events, _ = trace(unpark, tmp_path, workload, "--duration", "200ms")
    parks = [e for e in events if e.get("cat") == "park"]
    assert collections.Counter(e["args"]["woken_by"] for e in parks).most_common(1)[0][0] == cause
    assert (parks[0]["args"]["timeout_us"] is None) == (cause != "timer")
    starts, ends = ([e for e in events if e["ph"] == side] for side in "sf")
    assert len(parks) == len(starts) == len(ends)
    for park, start, end in zip(parks, starts, ends):
        assert start["id"] == end["id"] and end["tid"] == park["tid"] != start["tid"]
        assert nanoseconds(start)[0] <= nanoseconds(end)[0] <= nanoseconds(park)[1]


def test_spans_nest_on_every_track(unpark, tmp_path):
    events, _ = trace(unpark, tmp_path, "echo", "--threads", 2, "--connections", 4, "--rate", "2k")
    open_ends = collections.defaultdict(list)
    for event in (e for e in events if e["ph"] == "X"):
        start, end = nanoseconds(event)
        stack = open_ends[event["tid"]]
        while stack and stack[-1] <= start:
            stack.pop()
        assert not stack or end <= stack[-1]
        stack.append(end)
    assert len(open_ends) == 4


def test_a_long_recording_keeps_only_the_latest_events(unpark, tmp_path):
    events, text = trace(unpark, tmp_path, "fork-join")
    assert len(events) < 210_000
    assert "leaves out the first" in text


@pytest.mark.parametrize("words, message", [
    (["echo"], "--out"),
    (["echo", "--backend", "libuv", "--out", "-"], "choose from asio, epoll"),
])
def test_bad_usage_is_named(unpark, words, message):
    done = run(unpark, *words)
    assert done.returncode == 2 and message in done.stderr
