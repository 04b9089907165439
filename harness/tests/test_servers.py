"""`unpark serve` against real clients. server_test.cpp holds each back end to the wire formats."""
import contextlib
import json
import random
import re
import subprocess

import pytest

BACKENDS = ["asio", "epoll", "uring", "poll", "select", "nonblocking", "threads", "fibers",
            "asio-native", "asio-native-uring", "libuv", "tokio", "bare-epoll", "bare-uring"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, check=True, timeout=60, **options).stdout


@pytest.fixture(scope="module")
def listing(unpark):
    return {entry["name"]: entry for entry in json.loads(run(unpark, "list", "--json"))["backends"]}


@pytest.fixture(params=BACKENDS)
def backend(request, listing):
    if not listing[request.param]["available"]:
        pytest.skip(listing[request.param]["reason"])
    return request.param


@contextlib.contextmanager
def serving(unpark, *arguments):
    """Gives the server's address, and expects it to be alive at the end and to stop cleanly."""
    with subprocess.Popen([unpark, "serve", *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
            assert server.poll() is None
            server.terminate()
            assert server.wait(timeout=30) == 0
        finally:
            server.kill()


def test_every_back_end_is_tested_and_every_peer_names_its_version(listing):
    assert list(listing) == BACKENDS
    for entry in listing.values():
        if entry["kind"] == "peer" and entry["available"]:
            assert re.search(r"\d+\.\d+", entry["version"]), entry


def test_socat_gets_its_bytes_back(unpark, backend):
    data = random.Random(1).randbytes(1 << 20) * (2 if backend == "nonblocking" else 100)
    with serving(unpark, "echo", "--backend", backend) as address:
        assert address.startswith("127.0.0.1:")
        intact = run("socat", "-b65536", "-t30", "-", f"TCP:{address}", input=data) == data
    assert intact


def test_curl_and_wrk_are_served(unpark, backend):
    with serving(unpark, "http", "--backend", backend, "--reply-size", "1KiB", "--threads", "2") as address:
        fetched = run("curl", "--silent", "--fail", "--noproxy", "*", "--write-out", " %{num_connects}\n",
                      f"http://{address}/", f"http://{address}/10/3")
        report = run("wrk", "-t1", "-c8", "-d1", "--timeout", "30", f"http://{address}/", text=True)
    whole, connects, part, reconnects = fetched.split()
    assert (len(whole), part) == (1024, whole[3:13])
    assert (connects, reconnects) == (b"1", b"0")
    assert int(re.search(r"(\d+) requests in", report)[1]) > 0
    assert "errors" not in report and "Non-2xx" not in report
