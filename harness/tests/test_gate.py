"""--fail-if-slower, within one run and between stored reports."""
import copy

import pytest

from cli_support import mock, needs_two_cpus


@needs_two_cpus
def test_an_interleaved_run_trips_on_a_slower_build_only(cli):
    line = (f"run {cli.suite(mock('none', 'old'), mock('slow', 'new'))} --backend old,new --connections 1 "
            "--rounds 10 --duration 50ms --fail-if-slower 10% --metric cpu --baseline ")
    gate = cli.report(line + "old", 1)["gate"]
    assert gate["outcome"] == "tripped" and "CPU/op of new" in gate["findings"][0]
    assert cli.report(line + "new")["gate"]["outcome"] == "passed"


def stored(slowdowns, machine="one"):
    """A report in which each back end takes that many times the usual time, with a little noise."""
    def case(backend, slowdown):
        rounds = [{"window_ns": 10**8, "completed": round((10_000 + 7 * index * len(backend)) / slowdown),
                   "server": {"window_ns": 10**8, "cpu_ns": 10**8}} for index in range(20)]
        return {"workload": "echo", "backend": backend, "kind": "floor" if "bare" in backend else "driver",
                "params": {"connections": 64}, "status": "ok", "metrics": {}, "rounds": rounds}
    return {"format": "unpark-report", "version": 1, "environment": {"cpu_model": machine}, "suite": {},
            "cases": [case(*item) for item in slowdowns.items()], "comparisons": []}


USUAL = stored({"epoll": 1, "bare-epoll": 1})
FAILED = copy.deepcopy(USUAL)
FAILED["cases"][0].update(status="failed", reason="it died")


@pytest.mark.parametrize("new, status, words", [
    (USUAL, 0, "passed"),
    (stored({"epoll": 1.3, "bare-epoll": 1.3}), 0, "scaled by bare-epoll"),
    (stored({"epoll": 1.05, "bare-epoll": 1}), 0, "worse"),
    (stored({"epoll": 1.3, "bare-epoll": 1}), 1, "+30.0% slower"),
    (stored({"epoll": 1, "bare-epoll": 0.7}), 1, "tripped"),
    (stored({"bare-epoll": 1}), 1, "epoll on echo is missing"),
    (FAILED, 1, "it died"),
    (stored({"epoll": 1.3, "bare-epoll": 1}, "another"), 3, "CPU: one, now another"),
], ids=["same", "drift", "within the limit", "slower", "hidden by drift", "missing", "failed", "other machine"])
def test_stored_reports(cli, new, status, words):
    line = f"compare {cli.write('old.json', USUAL)} {cli.write('new.json', new)} --fail-if-slower 10%"
    output = cli(line, status).stdout
    assert words in output
    assert status != 3 or "worse" not in output


def test_without_a_floor_drift_cannot_be_ruled_out(cli):
    line = f"compare {cli.write('old.json', stored({'epoll': 1}))} {cli.write('new.json', stored({'epoll': 1.3}))}"
    assert "no floor" in cli(line + " --fail-if-slower 10%", 3).stdout
    assert "worse" not in cli(line).stdout


def test_real_reports_compare(cli):
    cli.report("run echo --backend epoll,bare-epoll --rounds 2 --duration 100ms")
    assert "epoll / the old report" in cli("compare report.json report.json").stdout
