"""Servers that misbehave, runs that are cut short, and machines with tight limits."""
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from cli_support import BRIEF, median, mock, skip_unless_works, wait_until


@pytest.mark.parametrize("fault, cause", [
    ("corrupt", "wrong|differ"),
    ("swap", "wrong|differ"),
    ("silent", "no reply|answer"),
    ("die", "died of signal 9"),
    ("crash", "exited with status 1.*cannot read mock.conf"),
    ("never-listen", "did not listen"),
])
def test_a_faulty_server_fails_its_case_and_no_other(cli, fault, cause):
    report = cli.report(f"run {cli.suite(mock(fault))} --backend {fault},epoll --connections 2 --timeout 2s {BRIEF}", 1)
    faulty, sound = report["cases"]
    assert (faulty["status"], sound["status"]) == ("failed", "ok")
    assert re.search(cause, faulty["reason"]), faulty["reason"]
    assert set(faulty["metrics"].values()) == {None}


def test_a_program_that_does_not_exist_is_named(cli):
    server = {"name": "ghost", "command": ["./no-such-server", "{port}"], "workloads": ["echo"]}
    assert "cannot run ./no-such-server" in cli(f"run {cli.suite(server)} --backend ghost {BRIEF}", 1).stdout
    assert "cannot run ./no-such-ssh" in cli(f"run spawn --backend epoll --server-via ./no-such-ssh {BRIEF}", 1).stdout


def test_a_stall_shows_in_the_tail_of_an_open_loop(cli):
    line = f"run {cli.suite(mock('stall'))} --backend stall --connections 1 --rate 1k --rounds 1 --duration 1500ms"
    (case,) = cli.report(line)["cases"]
    # Counted from the actual send, only one request of 1,500 would be slow.
    assert median(case, "latency_p99_ns") > 150e6


def test_a_rate_out_of_reach_is_flagged_in_bounded_memory(cli):
    line = f"run {cli.suite(mock('slow'))} --backend slow --connections 1 --rate 100M --timeout 2s {BRIEF}"
    (case,) = cli.report(line, prefix=["prlimit", f"--data={200 << 20}"])["cases"]
    assert "rate-missed" in case["flags"]
    assert median(case, "offered_per_second") == pytest.approx(100e6, rel=0.1)
    assert median(case, "ops_per_second") < 10e6
    assert re.search("ops/s +offered/s", cli("show report.json").stdout)


def test_a_server_that_detaches_is_still_counted_and_ended(cli):
    (case,) = cli.report(f"run {cli.suite(mock('detach'))} --backend detach --connections 1 --rounds 1 "
                         "--duration 500ms")["cases"]
    assert 0.5e6 < median(case, "cpu_ns_per_op") < 3e6  # It burns 1 ms.


def endless_run(cli):
    suite = {"servers": [mock("stubborn")], "rounds": 1, "cases": [
        {"workload": "spawn", "backend": "epoll", "duration": "10ms"},
        {"workload": "echo", "backend": "stubborn", "duration": "1h"},
        {"workload": "yield", "backend": "epoll"}]}
    return cli.started(f"run --suite {cli.write('suite.json', suite)} --out report.json")


def wait_for_the_server(cli):
    wait_until(lambda: "sleep 60 " in cli.processes(), "the server did not start")


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_the_finished_cases(cli, interrupt):
    with endless_run(cli) as run:
        wait_for_the_server(cli)
        run.send_signal(interrupt)
        assert run.wait(30) == 128 + interrupt
    report = cli.read("report.json")
    assert report["partial"]
    assert [case["status"] for case in report["cases"]] == ["ok", "skipped", "skipped"]


def test_an_interrupt_keeps_the_finished_rounds_of_a_case(cli):
    launcher = """'sh -c "echo >> starts; exec $0 $1"'"""
    starts = cli.folder / "starts"
    with cli.started(f"run spawn --backend epoll --rounds 1000 --server-via {launcher} --out report.json") as run:
        wait_until(lambda: starts.exists() and len(starts.read_text()) > 3, "no round finished")
        run.terminate()
        run.wait(30)
    (case,) = cli.read("report.json")["cases"]
    assert case["status"] == "ok" and "interrupted" in case["flags"] and 2 <= len(case["rounds"]) < 1000


def test_an_agent_blocks_no_signal_that_its_children_need(cli):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(cli.command("agent"), **pipes, **cli.options) as agent:
        assert "hello" in agent.stdout.readline()
        assert re.search(r"SigBlk:\s+0+$", Path(f"/proc/{agent.pid}/status").read_text(), re.M)
        agent.terminate()
        assert agent.wait(30) == 1


def test_killing_the_runner_leaves_no_child_and_no_file(cli):
    with endless_run(cli) as run:
        wait_for_the_server(cli)
        run.kill()
    cli.expect_no_process_left()
    assert os.listdir(cli.folder) == ["suite.json"]


def test_an_output_that_cannot_be_written_is_known_before_the_run(cli):
    line = "run echo --duration 1h --out "
    (cli.folder / "taken.json").write_text("mine")
    assert "--force" in cli.refusal(line + "taken.json")
    assert (cli.folder / "taken.json").read_text() == "mine"
    assert "folder does not exist" in cli.refusal(line + "absent/r.json")
    assert "not a file's name" in cli.refusal(line + ". --force")
    assert "too large" in cli.refusal(line + "r.json", ["prlimit", "--fsize=1000"])
    assert os.listdir(cli.folder) == ["taken.json"]


@pytest.mark.parametrize("options, cause", [("size=4k", "No space left"), ("ro", "Read-only")])
def test_a_full_or_unwritable_folder_is_known_before_the_run(cli, options, cause):
    skip_unless_works("unshare -rm mount -t tmpfs none /mnt", "needs a mount namespace")
    (cli.folder / "disk").mkdir()
    prefix = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {options} none disk && exec "$@"', "sh"]
    assert cause in cli.refusal("run echo --duration 1h --out disk/r.json", prefix)


def test_a_file_that_appears_during_the_run_is_kept_and_so_is_the_report(cli):
    cli.options["env"]["TMPDIR"] = str(cli.folder)
    launcher = """'sh -c "echo mine > r.json; exec $0 $1"'"""
    done = cli(f"run spawn --backend epoll --server-via {launcher} {BRIEF} --out r.json", 1)
    assert (cli.folder / "r.json").read_text() == "mine\n"
    assert cli.read(re.search("it is in (.*) instead", done.stderr)[1])["cases"][0]["status"] == "ok"


def test_the_soft_descriptor_limit_is_raised_and_the_hard_one_named(cli):
    line = f"run echo --backend epoll --connections 300 {BRIEF}"
    cli(line, prefix=["prlimit", "--nofile=64:1024"])
    assert "hard limit on open files is 256" in cli.refusal(line, ["prlimit", "--nofile=256"])


def test_the_port_limit_is_named(cli):
    narrow = "echo 40000 40099 > /proc/sys/net/ipv4/ip_local_port_range"
    skip_unless_works(f"unshare -rn sh -c '{narrow}'", "needs a network namespace")
    prefix = ["unshare", "-rn", "sh", "-c", narrow + ' && exec "$@"', "sh"]
    assert "limit is 100; widen net.ipv4.ip_local_port_range" in cli.refusal("run echo --connections 101", prefix)


def expect_no_verdict(cli, flag, prefix):
    report = cli.report("run echo --backend epoll,asio --rounds 6 --duration 50ms --fail-if-slower 10%", 3, prefix)
    assert all(flag in case["flags"] for case in report["cases"])
    assert {one["verdict"] for one in report["comparisons"]} == {"inconclusive"}
    assert any(flag in sentence for sentence in report["summary"])
    return report


def test_one_cpu_runs_but_gives_no_verdict(cli):
    expect_no_verdict(cli, "shared-cpus", ["taskset", "-c", str(min(os.sched_getaffinity(0)))])


@pytest.mark.parametrize("files", ["echo 50000 100000 > cpu.max",
                                   "mkdir cpu; echo 50000 > cpu/cpu.cfs_quota_us; echo 100000 > cpu/cpu.cfs_period_us"],
                         ids=["version 2", "version 1"])
def test_a_cpu_quota_runs_but_gives_no_verdict(cli, files):
    skip_unless_works("unshare -rm mount -t tmpfs none /sys/fs/cgroup", "needs a mount namespace")
    if not re.search("^0::" if "max" in files else r"[:,]cpu[:,]", Path("/proc/self/cgroup").read_text(), re.M):
        pytest.skip("this machine has the other version of control groups")
    # A private stand-in for the kernel's files, so that the machine's own groups stay as they are.
    script = f'mount -t tmpfs none /sys/fs/cgroup && (cd /sys/fs/cgroup; {files}) && exec "$@"'
    report = expect_no_verdict(cli, "throttled", ["unshare", "-rm", "sh", "-c", script, "sh"])
    assert report["environment"]["cpu_quota"] == 0.5


def test_without_root_what_cannot_be_counted_is_null(cli):
    if os.geteuid() != 0 and os.access("/sys/kernel/tracing/events", os.R_OK):
        pytest.skip("this user may trace")
    prefix = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        cli.program = shutil.copy(cli.program, folder)
        cli.folder = cli.options["cwd"] = Path(folder)
        report = cli.report(f"run echo --backend epoll,libuv {BRIEF}", prefix=prefix)
    assert [case["syscall_source"] for case in report["cases"]] == ["own", None]
    assert report["cases"][1]["metrics"]["syscalls_per_op"] is None
    assert any("could not be counted" in sentence for sentence in report["summary"])
