"""Users' own servers, and launchers."""
import shlex
import shutil
import subprocess
import sys

import pytest

from cli_support import BRIEF, HERE, median, skip_unless_works

EXAMPLES = HERE.parent / "suites" / "examples"


@pytest.mark.parametrize("name, program, workload", [("nginx", "nginx", "http"), ("node", "node", "echo")])
def test_the_example_suite(cli, name, program, workload):
    cli.options["env"]["PATH"] += ":/usr/sbin"
    if not shutil.which(program, path=cli.options["env"]["PATH"]):
        pytest.skip(f"{program} is not installed")
    shutil.copytree(EXAMPLES, cli.folder, dirs_exist_ok=True)
    report = cli.report(f"run {workload} --suite servers.json --backend {name},epoll --rounds 1 --duration 300ms")
    theirs = report["cases"][0]
    assert (theirs["kind"], theirs["status"]) == ("user", "ok")
    # nginx's master process does nothing; its worker is the one to count.
    assert median(theirs, "cpu_ns_per_op") > 1000
    assert theirs["metrics"]["wakeups_per_op"] is not None and theirs["metrics"]["loop_turns_per_op"] is None
    assert {one["baseline"] for one in report["comparisons"]} == {name}


def test_generators_share_the_load_and_merge_their_histograms(cli):
    noisy = shlex.quote("""sh -c 'echo Welcome; exec "$0" "$@"'""")
    line = f"run echo --backend epoll --connections 5 --rate 3k --client-via env --client-via {noisy}"
    (case,) = cli.report(line + " --client-threads 2 --rounds 1 --duration 500ms")["cases"]
    (only,) = case["rounds"]
    assert median(case, "offered_per_second") == pytest.approx(3000, rel=0.2)
    assert sum(only["latency"]["counts"]) == only["offered"]


@pytest.fixture
def namespaces():
    """A server's and a client's network namespace, joined by a cable, as launchers that enter them."""
    skip_unless_works("unshare -rn ip link add one type veth peer name two", "needs network namespaces")
    hold = [sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-rn", *hold], **pipes) as server:
        server.stdout.readline()
        into_server = f"nsenter --preserve-credentials -U -n -t {server.pid}"
        with subprocess.Popen([*into_server.split(), "unshare", "-n", *hold], **pipes) as client:
            client.stdout.readline()
            into_client = f"nsenter --preserve-credentials -U -n -t {client.pid}"
            subprocess.run(f"""set -e
                {into_server} ip link add cable type veth peer name cable netns {client.pid}
                {into_server} sh -c 'ip address add 10.77.0.1/24 dev cable; ip link set cable up'
                {into_client} sh -c 'ip address add 10.77.0.2/24 dev cable; ip link set cable up'
                """, shell=True, check=True)
            yield into_server, into_client


def test_server_and_generators_in_different_network_namespaces(cli, namespaces):
    server, client = namespaces
    line = f"run echo --backend epoll --server-via '{server}' --client-via '{client}' --client-via '{client}' {BRIEF}"
    (case,) = cli.report(line)["cases"]
    crossed = subprocess.run([*server.split(), "grep", "cable:", "/proc/net/dev"], capture_output=True, text=True)
    assert int(crossed.stdout.split()[2]) >= case["rounds"][0]["completed"] > 0
    assert median(case, "cpu_ns_per_op") > 0
