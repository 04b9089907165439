"""`unpark micro`: the in-process workloads under Google Benchmark."""
import json
import subprocess

import pytest

WORKLOADS = {"spawn", "yield", "channel", "fork-join", "wake", "timer-reset", "sleep", "pool", "file", "idle"}


def micro(unpark, *flags):
    return subprocess.run([unpark, "micro", *flags], capture_output=True, text=True, timeout=120)


def test_lists_every_workload_and_never_passes_our_scheduler_off_as_asios(unpark):
    cases = {tuple(line.split("/")[:3]) for line in micro(unpark, "--benchmark_list_tests").stdout.split()}
    assert {workload for workload, backend, _ in cases if backend == "epoll"} == WORKLOADS
    assert ("spawn", "asio-native", "threads:1") in cases
    assert ("spawn", "epoll", "threads:2") in cases
    assert ("sleep", "asio", "threads:1") in cases
    assert ("spawn", "asio", "threads:1") not in cases


def test_an_iteration_is_one_operation(unpark):
    done = micro(unpark, "--benchmark_filter=^(fork-join|sleep)/epoll/threads:1", "--benchmark_min_time=0.001",
                 "--benchmark_format=json")
    assert done.returncode == 0, done.stderr
    tree, sleep = json.loads(done.stdout)["benchmarks"]
    assert tree["iterations"] % 1_111_111 == 0
    assert sleep["time_unit"] == "ns" and sleep["real_time"] >= 250_000
    assert sleep["latency_p50_ns"] > 0


def test_a_case_that_fails_gives_its_cause_and_status_1(unpark, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    done = micro(unpark, "--benchmark_filter=^file/epoll/threads:1")
    assert done.returncode == 1
    assert "TMPDIR" in done.stdout


@pytest.mark.parametrize("flag", ["--no-such-flag", "--benchmark_filter=nothing"])
def test_bad_usage_is_status_2(unpark, flag):
    done = micro(unpark, flag)
    assert done.returncode == 2
    assert flag.split("=")[-1] in done.stderr
