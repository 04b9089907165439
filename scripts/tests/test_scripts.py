"""setup, bench, test, lint and CI, in a scratch checkout where stand-ins replace apt and the slow tools."""

import json
import os
import shutil
import subprocess
import sys

import made_up
import pytest
from project import ROOT


class Checkout:
    def __init__(self, root):
        self.root = root
        for folder in ("scripts", "results", ".ci"):
            shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("tests", "reference", "20*"))
        for file in (".clang-tidy", ".clang-format", "setup.cfg"):
            shutil.copy(ROOT / file, root)
        (root / "os-release").write_text("VERSION_CODENAME=bookworm\n")
        (root / "calls").touch()
        for command in ("apt-get", "systemctl", "cmake", "ctest"):
            self.stand_in(f"bin/{command}", f'echo "{command} $*" >>"{root}/calls"')
        self.stand_in("bin/sudo", f'echo sudo >>"{root}/calls"; "$@"')
        self.stand_in("bin/id", "echo 1000")
        self.lack()

    def stand_in(self, path, script):
        (self.root / path).parent.mkdir(exist_ok=True)
        (self.root / path).write_text(f"#!/bin/sh\n{script}\n")
        (self.root / path).chmod(0o755)

    def lack(self, package="nothing"):
        self.stand_in("bin/dpkg-query", f'[ "$3" != {package} ] && printf installed')

    def run(self, script, *arguments, cwd=None):
        environment = os.environ | {
            "PATH": f"{self.root}/bin:{os.environ['PATH']}", "OS_RELEASE": str(self.root / "os-release"),
            "XDG_CACHE_HOME": str(self.root.parent / "cache"), "PYTHON": sys.executable}
        return subprocess.run(["bash", self.root / script, *arguments], env=environment, cwd=cwd or self.root,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=200)

    def calls(self):
        return (self.root / "calls").read_text().splitlines()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "a checkout")


def test_setup_runs_nothing_when_nothing_is_missing(checkout):
    assert checkout.run("scripts/setup").returncode == 0
    assert checkout.calls() == []


@pytest.mark.parametrize("user, uses_sudo", [(1000, True), (0, False)])
def test_setup_installs_only_what_is_missing_and_removes_nothing(checkout, user, uses_sudo):
    checkout.lack("libuv1-dev")
    checkout.stand_in("bin/id", f"echo {user}")
    assert checkout.run("scripts/setup", "bench").returncode == 0
    assert checkout.calls()[-1].endswith("--no-remove libuv1-dev")
    assert ("sudo" in checkout.calls()) == uses_sudo


def test_setup_lists_the_packages_when_sudo_refuses(checkout):
    checkout.lack("libuv1-dev")
    checkout.stand_in("bin/sudo", "exit 1")
    result = checkout.run("scripts/setup", "bench")
    assert result.returncode == 1 and "apt-get install --no-install-recommends libuv1-dev\n" in result.stdout


def test_setup_lists_the_packages_on_another_system(checkout):
    (checkout.root / "os-release").write_text("ID=fedora\n")
    result = checkout.run("scripts/setup", "bench")
    assert result.returncode == 1 and "liburing-dev" in result.stdout and checkout.calls() == []


@pytest.mark.parametrize("script", ["setup", "test", "lint", "soak"])
def test_an_unknown_argument_is_named_and_help_is_offered(checkout, script):
    result = checkout.run(f"scripts/{script}", "nonsense")
    assert result.returncode == 2 and "nonsense" in result.stdout
    assert checkout.run(f"scripts/{script}", "--help").stdout.startswith(f"Usage: scripts/{script}")
    assert checkout.calls() == []


def test_bench_plots_the_report_of_a_failed_run_and_keeps_its_status(checkout, tmp_path):
    made_up.write(tmp_path / "given.json", made_up.report([made_up.not_ok("epoll", {}, "failed", "it died")]))
    checkout.stand_in("build/unpark", 'cp "$5" "$3"; exit 1')
    assert checkout.run("scripts/bench", "--suite", "given.json", cwd=tmp_path).returncode == 1
    (page,) = checkout.root.glob("results/*/index.html")
    assert "it died" in page.read_text() and page.with_name("report.json").exists()


def test_bench_leaves_no_folder_after_bad_usage(checkout):
    checkout.stand_in("build/unpark", "exit 2")
    before = set(checkout.root.glob("results/*"))
    assert checkout.run("scripts/bench", "nonsense").returncode == 2
    assert set(checkout.root.glob("results/*")) == before


def test_test_counts_the_cases_inside_ctests_entries_and_fails_if_ctest_does(checkout):
    log = checkout.root / "build-stack/Testing/Temporary/LastTest.log"
    log.parent.mkdir(parents=True)
    log.write_text("[       OK ] A.b (0 ms)\n[       OK ] A.c (12 ms)\n[  SKIPPED ] A.d (0 ms)\n[  SKIPPED ] A.d\n"
                   "[  FAILED  ] A.e/1, where GetParam() = 2 (1 ms)\n[  FAILED  ] 1 test, listed below:\n")
    checkout.stand_in("bin/ctest", "exit 8")
    result = checkout.run("scripts/test", "stack")
    assert result.returncode == 1 and "2 passed, 1 failed, 1 skipped" in result.stdout


def test_ci_runs_every_stage_after_a_failure_and_ends_with_the_counts(checkout):
    checkout.stand_in("scripts/lint", "exit 1")
    checkout.stand_in("scripts/test", 'echo "1/7 Test #1: a ...   Passed    0.01 sec"; '
                      'echo "100% tests passed, 0 tests failed out of 7"; echo "=== 5 passed in 1.00s ==="')
    result = checkout.run(".ci/run")
    summary = result.stdout.split("\n\n")[-1]
    assert result.returncode == 1 and "scripts/lint: FAILED" in summary and "scripts/test tsan: passed" in summary
    assert summary.count("out of 7") == summary.count("5 passed") == 4 and "Test #1" not in result.stdout


def with_cpp(checkout):
    if not shutil.which("clang-tidy-19"):
        pytest.skip("clang-tidy-19 is not installed; scripts/setup lint installs it")
    source = checkout.root / "harness/a.cpp"
    for folder in ("harness", "build"):
        (checkout.root / folder).mkdir()
    source.write_text('#include "a.hpp"\n')
    source.with_suffix(".hpp").write_text("int well_named();\n")
    (checkout.root / "build/compile_commands.json").write_text(json.dumps(
        [{"directory": str(checkout.root / "build"), "file": str(source), "command": f'/usr/bin/c++ -c "{source}"'}]))
    return checkout


def test_lint_shares_passes_between_checkouts_until_an_included_header_changes(checkout, tmp_path):
    assert "checking 1 of 1" in with_cpp(checkout).run("scripts/lint", "harness/a.cpp").stdout
    other = with_cpp(Checkout(tmp_path / "another"))
    result = other.run("scripts/lint", "harness/a.cpp")
    assert result.returncode == 0 and "checking 0 of 1" in result.stdout

    (other.root / "harness/a.hpp").write_text("int BadlyNamed();\n")
    for file in ("harness/a.cpp", "harness/a.hpp"):
        result = other.run("scripts/lint", file)
        assert result.returncode == 1 and "BadlyNamed" in result.stdout


def test_lint_reports_the_findings_of_every_tool(checkout):
    (with_cpp(checkout).root / "harness/a.hpp").write_text("int   well_named();\n")
    (checkout.root / "a.py").write_text("def untyped( ): pass\n")
    checkout.stand_in("a-script", "echo $1")
    result = checkout.run("scripts/lint", "harness/a.hpp", "a.py", "a-script")
    assert result.returncode == 1 and "findings from shellcheck flake8 mypy clang-format\n" in result.stdout
