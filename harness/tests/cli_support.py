"""What the tests of the command line share."""
import contextlib
import json
import os
import shlex
import subprocess
import sys
import time
import uuid
from pathlib import Path

import jsonschema
import pytest

HERE = Path(__file__).resolve().parent
SCHEMA = json.loads((HERE.parents[1] / "results" / "report.schema.json").read_text())
BRIEF = "--rounds 1 --duration 100ms"
WATCHDOG_SECONDS = 120

needs_two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="a verdict needs two CPUs")


def mock(fault, name=None):
    """A suite's entry for mock_server.py."""
    command = [sys.executable, "-S", str(HERE / "mock_server.py"), "{address}", "{port}", fault]
    return {"name": name or fault, "command": command, "workloads": ["echo"]}


def wait_until(condition, what):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, what
        time.sleep(0.02)


def median(case, metric):
    return case["metrics"][metric]["median"]


def skip_unless_works(command, reason):
    if subprocess.run(["sh", "-c", command], capture_output=True).returncode != 0:
        pytest.skip(reason)


class Cli:
    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.marker = uuid.uuid4().hex
        self.options = {"cwd": folder, "encoding": "utf-8", "env": {**os.environ, "UNPARK_TEST": self.marker}}

    def command(self, line, prefix=()):
        return [*prefix, self.program, *shlex.split(line)]

    def __call__(self, line, status=0, prefix=()):
        done = subprocess.run(self.command(line, prefix), capture_output=True, timeout=WATCHDOG_SECONDS, **self.options)
        assert done.returncode == status, done.stdout[-3000:] + done.stderr
        return done

    def refusal(self, line, prefix=()):
        """The one line that bad input gets."""
        done = self(line, 2, prefix)
        assert done.stdout == "" and done.stderr.count("\n") == 1, done.stderr
        return done.stderr

    def report(self, line, status=0, prefix=()):
        self(line + " --out report.json --force", status, prefix)
        return self.read("report.json")

    def read(self, name):
        report = json.loads((self.folder / name).read_text())
        jsonschema.validate(report, SCHEMA)
        return report

    def write(self, name, content):
        (self.folder / name).write_text(json.dumps(content))
        return name

    def suite(self, *servers):
        return "--suite " + self.write("suite.json", {"servers": servers})

    @contextlib.contextmanager
    def started(self, line):
        with subprocess.Popen(self.command(line), stdout=subprocess.PIPE, **self.options) as process:
            try:
                yield process
            finally:
                process.kill()

    def processes(self):
        """The command lines of every live process that this test started, however indirectly."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self.marker.encode() in (folder / "environ").read_bytes():
                    found.append((folder / "cmdline").read_text().replace("\0", " "))
        return found

    def expect_no_process_left(self):
        wait_until(lambda: not self.processes(), "a process outlived the program")
