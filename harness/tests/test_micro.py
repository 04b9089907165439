"""`unpark micro`: the in-process workloads under Google Benchmark."""
import json

import pytest

WORKLOADS = {"spawn", "yield", "channel", "fork-join", "wake", "timer-reset", "sleep", "pool", "file", "idle"}


def test_lists_every_workload_and_never_passes_our_scheduler_off_as_asios(cli):
    cases = {tuple(line.split("/")[:3]) for line in cli("micro --benchmark_list_tests").stdout.split()}
    assert {workload for workload, backend, _ in cases if backend == "epoll"} == WORKLOADS
    assert ("spawn", "asio-native", "threads:1") in cases
    assert ("spawn", "epoll", "threads:2") in cases
    assert ("sleep", "asio", "threads:1") in cases
    assert ("spawn", "asio", "threads:1") not in cases


def test_an_iteration_is_one_operation(cli):
    done = cli("micro --benchmark_filter=^(fork-join|sleep)/epoll/threads:1 --benchmark_min_time=0.001 "
               "--benchmark_format=json")
    tree, sleep = json.loads(done.stdout)["benchmarks"]
    assert tree["iterations"] % 1_111_111 == 0
    assert sleep["time_unit"] == "ns" and sleep["real_time"] >= 250_000
    assert sleep["latency_p50_ns"] > 0


def test_a_case_that_fails_gives_its_cause_and_status_1(cli):
    cli.options["env"]["TMPDIR"] = "missing"
    assert "TMPDIR" in cli("micro --benchmark_filter=^file/epoll/threads:1", 1).stdout


@pytest.mark.parametrize("flag", ["--no-such-flag", "--benchmark_filter=nothing"])
def test_bad_usage_is_status_2(cli, flag):
    assert flag.split("=")[-1] in cli("micro " + flag, 2).stderr
