"""Runs each example as a user would."""
import contextlib
import os
import random
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("UNPARK_BUILD", Path(__file__).resolve().parents[2] / "build"))
EXAMPLES = BUILD / "runtimes/examples"
PATIENCE = 60


def run(name, *arguments):
    return subprocess.run([EXAMPLES / name, *arguments], capture_output=True, text=True, timeout=PATIENCE)


def output(name, *arguments):
    done = run(name, *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def server(name, *arguments):
    with started(EXAMPLES / name, "127.0.0.1:0", *arguments, stdout=subprocess.PIPE, text=True) as process:
        process.port = int(process.stdout.readline().rpartition(":")[2])
        yield process


def connect(process):
    return socket.create_connection(("127.0.0.1", process.port), timeout=PATIENCE)


def exchange(process, request):
    with connect(process) as connection:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


def test_delay_is_polled_again_after_its_wake():
    assert output("delay") == ["poll: pending", "thread: wake", "poll: ready", "task: done"]


def test_parking_looks_less_often_than_yielding():
    looks = dict(re.fullmatch(r"(\w+): [\d.]+ ms of CPU and (\d+) looks .*", line).groups()
                 for line in output("parking"))
    assert int(looks["park"]) <= 2 < int(looks["yield"])


@pytest.mark.parametrize("backend", ["", "asio", "epoll", "poll", "select", "nonblocking"])
def test_phases_run_in_order(backend, monkeypatch):
    if backend:
        monkeypatch.setenv("UNPARK_BACKEND", backend)
    assert output("phases") == ["timers", "pending", "idle", "prepare", "poll", "check", "close"]


def test_a_file_read_goes_to_the_pool_and_back(tmp_path):
    (tmp_path / "file").write_text("twelve bytes")
    lines = output("file_read", tmp_path / "file")
    assert [line.split()[0] for line in lines] == ["[file_read]", "[unpark-pool]", "[file_read]", "[file_read]"]
    assert "12 bytes" in lines[2] and "12 bytes" in lines[3]
    assert "No such file" in run("file_read", tmp_path / "missing").stderr


def test_echo_server_echoes():
    with server("echo_server") as echo:
        assert exchange(echo, b"hello") == b"hello"


def test_kv_server_shares_values_between_connections():
    with server("kv_server") as kv:
        assert exchange(kv, b"GET a\nSET a two words\r\n") == b"NONE\nOK\n"
        assert exchange(kv, b"GET a\n") == b"VALUE two words\n"
        assert exchange(kv, b"PUT\n").startswith(b"ERROR")
        assert exchange(kv, b"x" * 65536) == b"ERROR the line is too long\n"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_kv_server_stops_gracefully(stop):
    with server("kv_server") as kv, connect(kv) as connection, connection.makefile("rb") as replies:
        connection.sendall(b"GET a\n")
        assert replies.readline() == b"NONE\n"
        kv.send_signal(stop)
        assert replies.read() == b""
        assert kv.wait(PATIENCE) == 0
        assert kv.stdout.read() == "stopped\n"


def test_proxy_passes_a_half_close_on():
    with server("echo_server") as echo, server("proxy", f"127.0.0.1:{echo.port}") as proxy:
        assert exchange(proxy, b"there and back") == b"there and back"


def test_proxy_closes_an_idle_connection():
    with server("echo_server") as echo, server("proxy", f"127.0.0.1:{echo.port}", "50") as proxy:
        with connect(proxy) as connection:
            assert connection.recv(1) == b""


def test_proxy_survives_a_target_that_refuses():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with server("proxy", f"127.0.0.1:{unheard.getsockname()[1]}") as proxy:
            assert [exchange(proxy, b""), exchange(proxy, b"")] == [b"", b""]


def test_proxy_passes_a_gibibyte_intact_between_two_socats():
    blocks = 1024
    noise = random.Random(1).randbytes((1 << 20) + blocks)
    socat = ["socat", "-u", "-b", "262144", "-T", str(PATIENCE)]
    with started(*socat, "-d", "-d", "TCP4-LISTEN:0,bind=127.0.0.1", "-",
                 stdout=subprocess.PIPE, stderr=subprocess.PIPE) as sink:
        port = next(int(line.rpartition(b":")[2]) for line in sink.stderr if b"listening on" in line)
        with server("proxy", f"127.0.0.1:{port}") as proxy, \
                started(*socat, "-", f"TCP4:127.0.0.1:{proxy.port}", stdin=subprocess.PIPE) as source, \
                ThreadPoolExecutor(1) as feeder:
            def block(number):
                return noise[number:number + (1 << 20)]

            def feed():
                with source.stdin:
                    source.stdin.writelines(map(block, range(blocks)))

            feeder.submit(feed)
            wrong = [number for number in range(blocks) if sink.stdout.read(1 << 20) != block(number)]
            assert (wrong, sink.stdout.read()) == ([], b"")
