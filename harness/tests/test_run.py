"""run, load and serve, when all goes well."""
import json
import os
import pty
import re
import shutil
import signal
import socket
import subprocess

import pytest

from cli_support import BRIEF, median, mock, needs_two_cpus, skip_unless_works


def test_a_sweep_gives_every_case_and_its_ratios(cli):
    report = cli.report("run echo --backend epoll,poll,asio --connections 1,64 --rounds 2 --duration 100ms")
    assert [(case["backend"], case["params"]["connections"], case["status"]) for case in report["cases"]] == [
        (backend, connections, "ok") for connections in (1, 64) for backend in ("epoll", "poll", "asio")]
    assert {(one["backend"], one["baseline"]) for one in report["comparisons"]} == {("epoll", "asio"), ("poll", "asio")}
    assert {one["verdict"] for one in report["comparisons"]} == {"inconclusive"}
    for case in report["cases"]:
        assert "few-rounds" in case["flags"]
        rates = [1e9 * one["completed"] / one["window_ns"] for one in case["rounds"]]
        assert median(case, "ops_per_second") == pytest.approx(sum(rates) / 2)
        assert median(case, "cpu_ns_per_op") > 0
        assert median(case, "peak_rss_bytes") > 1 << 20
    assert "few-rounds" in report["flags"]


@pytest.mark.parametrize("rounds", [1, 6])
def test_a_ratio_shows_an_interval_only_if_it_has_one(cli, rounds):
    table = cli(f"run spawn --backend epoll,poll --rounds {rounds} --duration 10ms").stdout
    assert "poll / epoll" in table and ("\u00b1" in table) == (rounds == 6)


@needs_two_cpus
def test_server_and_generator_get_different_cpus(cli):
    placement = cli.report(f"run echo --backend epoll {BRIEF}")["cases"][0]["placement"]
    assert len(placement["server_cpus"]) == len(placement["client_cpus"]) == 1
    assert placement["server_cpus"] != placement["client_cpus"]


@pytest.mark.parametrize("workload", ["rpc", "http", "stream", "churn", "echo --transport unix", "echo --transport udp",
                                      "spawn", "sleep", "idle"])
def test_each_kind_of_workload_runs(cli, workload):
    (case,) = cli.report(f"run {workload} --backend epoll {BRIEF}")["cases"]
    assert median(case, "ops_per_second") > 0
    assert (case["metrics"]["latency_max_ns"] is None) == (workload in ("spawn", "idle"))


def test_a_socket_file_serves_every_round_and_is_then_removed(cli):
    line = "run echo --backend epoll --transport unix --bind here.sock --rounds 2 --duration 100ms"
    (case,) = cli.report(line)["cases"]
    assert len(case["rounds"]) == 2
    assert os.listdir(cli.folder) == ["report.json"]


def test_serve_removes_its_socket_file_and_no_other(cli):
    line = "serve echo --transport unix --bind here.sock"
    with cli.started(line) as server:
        assert server.stdout.readline().endswith(" here.sock\n")
        assert "already in use" in cli(line, 1).stderr
        assert (cli.folder / "here.sock").is_socket()
        server.terminate()
        assert server.wait(30) == 0
    assert os.listdir(cli.folder) == []


def test_only_json_goes_to_standard_output(cli):
    done = cli(f"run spawn --backend asio {BRIEF} --out -")
    assert json.loads(done.stdout)["format"] == "unpark-report"
    assert "Asio's own is asio-native" in done.stderr


def test_a_mix_reports_latency_by_size(cli):
    (case,) = cli.report("run rpc --backend epoll --reply-size 64@9+100KiB@1 --rounds 2 --duration 200ms")["cases"]
    assert case["params"]["reply-size"] == "64B@9+100KiB@1"
    small, large = case["latency_by_size"]
    assert (small["bytes"], large["bytes"]) == (64, 102400)
    assert small["samples"] > 3 * large["samples"] > 0


def test_a_policy_shows_its_cost_beside_its_gain(cli):
    report = cli.report("run echo --backend epoll,libuv --baseline libuv --policy balanced,efficiency --rate 2k "
                        "--rounds 1 --duration 400ms")
    assert [case["label"] for case in report["cases"]] == ["epoll", "libuv", "epoll policy=efficiency"]
    assert "policy" not in report["cases"][1]["params"]
    assert any(re.search("Gain and cost of epoll policy=efficiency.*p50.*CPU/op", line) for line in report["summary"])


def test_idle_connections_are_weighed(cli):
    (case,) = cli.report(f"run echo --backend threads --connections 1 --idle 200 {BRIEF}")["cases"]
    assert median(case, "bytes_per_idle_connection") >= 4096  # Each has a stack.


def test_windows_lengthen_for_a_slow_case_unless_fixed(cli):
    line = "run echo --backend epoll --rate 2k --rounds 1"
    assert cli.report(line)["cases"][0]["metrics"]["latency_p99_ns"] is not None
    fixed = cli.report(line + " --duration 50ms")["cases"][0]
    assert fixed["metrics"]["latency_p99_ns"] is None and "few-samples" in fixed["flags"]


@pytest.mark.parametrize("goal, met", [("p50=5s", True), ("p50=1us", False), ("p99.99=5s", None)])
def test_a_goal_at_a_rate_is_met_or_missed(cli, goal, met):
    (case,) = cli.report(f"run echo --backend epoll --rate 2k --slo {goal} {BRIEF}")["cases"]
    assert case["slo"]["met"] is met


def test_a_search_stays_below_what_the_server_can_do(cli):
    (case,) = cli.report(f"run {cli.suite(mock('slow'))} --backend slow --connections 4 --slo p50=1s {BRIEF}")["cases"]
    probes = case["rounds"][0]["slo_probes"]
    assert median(case, "slo_ops_per_second") == max([0] + [probe["rate"] for probe in probes if probe["held"]])
    assert len(probes) > 1 and median(case, "slo_ops_per_second") < 1200  # Each request burns 1 ms.


def test_the_kernel_counts_system_calls_in_a_pass_of_its_own(cli):
    mount = "mount -t tracefs none /sys/kernel/tracing"
    skip_unless_works(f"unshare -m {mount} || test -r /sys/kernel/tracing/events", "the tracepoint needs root")
    prefix = ["unshare", "-m", "sh", "-c", mount + '; exec "$@"', "sh"]
    (case,) = cli.report(f"run echo --backend bare-epoll --connections 1 {BRIEF}", prefix=prefix)["cases"]
    counted = case["counting_pass"]["server"]
    assert case["syscall_source"] == "kernel"
    assert counted["kernel_syscalls"] == pytest.approx(counted["own_syscalls"], rel=0.05, abs=10)
    assert case["rounds"][0]["server"]["kernel_syscalls"] is None


def test_a_report_repeats_its_plan(cli):
    first = cli.report(f"run echo --backend epoll,poll --size 1,4KiB --seed 7 {BRIEF}")
    os.rename(cli.folder / "report.json", cli.folder / "first.json")
    second = cli.report("run --suite first.json")
    assert second["suite"] == first["suite"] and first["suite"]["seed"] == 7
    assert [case["params"] for case in second["cases"]] == [case["params"] for case in first["cases"]]


def test_commands_in_a_report_need_consent(cli):
    cli.report(f"run {cli.suite(mock('none'))} --backend none {BRIEF}")
    assert "--allow-commands" in cli.refusal("run --suite report.json")
    cli("run --suite report.json --allow-commands")
    cli.report(f"run spawn --backend epoll --server-via env {BRIEF}")
    assert "(env)" in cli.refusal("run --suite report.json")


@pytest.mark.parametrize("suite, most_cases", [("quick", 30), ("full", 250)])
def test_a_dry_run_lists_the_plan(cli, suite, most_cases):
    last = cli(f"run --suite {suite} --dry-run --out r.json").stdout.splitlines()[-1]
    assert 10 < int(re.match(r"(\d+) cases, about ", last)[1]) <= most_cases
    assert os.listdir(cli.folder) == []


def test_serve_and_load_work_together(cli):
    with cli.started("serve echo --backend epoll") as server:
        host, port = server.stdout.readline().split()[-1].split(":")
        assert host == "127.0.0.1"
        with socket.create_connection((host, int(port))) as client:
            client.sendall(b"hello")
            assert client.recv(5, socket.MSG_WAITALL) == b"hello"
        assert "already in use" in cli(f"serve echo --port {port}", 1).stderr
        (case,) = cli.report(f"load echo --target {host}:{port} {BRIEF}")["cases"]
        assert median(case, "ops_per_second") > 0 and case["metrics"]["cpu_ns_per_op"] is None
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 0


def test_progress_shows_on_a_terminal_only(cli):
    line = f"run spawn --backend epoll {BRIEF}"
    assert cli(line).stderr == ""
    terminal, program_end = pty.openpty()
    subprocess.run(cli.command(line), stdout=subprocess.DEVNULL, stderr=program_end, check=True, **cli.options)
    assert re.search(rb"\] +\d+% .* epoll on spawn", os.read(terminal, 4096))
    os.close(terminal)
    os.close(program_end)


def test_list_says_why_a_back_end_cannot_run(cli):
    cli.program = shutil.copy(cli.program, cli.folder)  # Away from the Tokio peer's program.
    listed, table = json.loads(cli("list --json").stdout), cli("list").stdout
    backends = {one["name"]: one for one in listed["backends"]}
    assert (backends["epoll"]["available"], backends["epoll"]["reason"]) == (True, None)
    assert not backends["tokio"]["available"] and "build" in backends["tokio"]["reason"]
    assert "tokio cannot run here: " + backends["tokio"]["reason"] in table
    assert all(one["name"] in table for one in listed["workloads"])


def test_a_back_end_that_was_named_and_cannot_run_gives_status_1(cli):
    report = cli.report(f"run spawn --backend epoll,bare-epoll {BRIEF}", 1)
    assert [case["status"] for case in report["cases"]] == ["ok", "skipped"]
    assert "spawn" in report["cases"][1]["reason"]
