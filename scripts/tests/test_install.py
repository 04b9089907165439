"""The installed program, the Debian package, and the outside projects of the manual."""

import json
import os
import re
import shutil
import subprocess

import pytest
from project import BUILD, ROOT, blocks, broken_links, cached, pages

HARNESS_PACKAGES = ["fmt", "CLI11", "nlohmann_json", "benchmark", "GTest", "rapidcheck"]


def run(*command, **options):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=1200,
                            **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def example(language, mark):
    return next(block for page in ("install.md", "testing.md") for block in blocks(ROOT / "docs" / page, language)
                if mark in block)


def configure(folder, mark, *options, environment=None):
    """Configures the manual's project that has `mark` in it, and gives what CMake prints."""
    (folder / "hello.cpp").write_text(example("cpp", "int main"))
    (folder / "CMakeLists.txt").write_text(example("cmake", mark))
    return run("cmake", "-S", folder, "-B", folder / "build", f"-DBoost_DIR={cached('Boost_DIR')}", *options,
               f"-DCMAKE_CXX_COMPILER={cached('CMAKE_CXX_COMPILER')}", env=environment)


def build_hello(folder, mark, *options, **variables):
    """Gives what CMake and then the program print."""
    environment = os.environ | variables | {"CCACHE_BASEDIR": str(folder), "CCACHE_NOHASHDIR": "1"}
    if shutil.which("ccache"):
        environment["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"
    configured = configure(folder, mark, *options, environment=environment)
    run("cmake", "--build", folder / "build", "--parallel", str(len(os.sched_getaffinity(0))), env=environment)
    return configured, run(folder / "build/hello")


def files_under(prefix):
    return {str(file.relative_to(prefix)) for file in prefix.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was then moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved prefix")


def test_the_installation_is_whole(prefix):
    peers = {f"libexec/unpark/{peer.name}" for peer in BUILD.glob("unpark-peer-*")}
    headers = {f"include/{header}" for header in files_under(ROOT / "runtimes/include")}
    assert files_under(prefix) >= peers | headers | {
        "bin/unpark", "bin/unpark-plot", "share/unpark/suites/quick.json", "share/unpark/suites/full.json",
        "share/unpark/results/report.schema.json", "share/doc/unpark/runtimes/examples/kv_server.cpp"}
    examples = prefix / "share/unpark/suites/examples"
    assert files_under(examples) == files_under(ROOT / "harness/suites/examples")
    assert os.access(examples / "nginx.sh", os.X_OK) and not list(prefix.glob("share/**/suites/*pp"))


def test_the_installed_manuals_links_lead_somewhere(prefix):
    assert [link for page in pages(prefix / "share/doc/unpark") for link in broken_links(page)] == []


def test_the_installed_program_runs_the_quick_suite_and_plots_it_with_the_checkout_gone(prefix, tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True).returncode:
        pytest.skip("hiding the checkout takes a user namespace, and this system allows none")
    before = files_under(prefix)
    run(*private, "sh", "-ec", """
        mount -t tmpfs none "$1"
        mount -t tmpfs none "$2" 2>/dev/null || test ! -e "$2"
        test ! -e "$1/CMakeLists.txt"
        unpark run --suite quick --rounds 2 --duration 10ms --out report.json
        unpark-plot report.json --out plots --max-charts 4""", "sh", ROOT, BUILD,
        cwd=tmp_path, env=os.environ | {"PATH": f"{prefix}/bin:{os.environ['PATH']}"})
    working = {case["backend"] for case in json.loads((tmp_path / "report.json").read_text())["cases"]
               if case["status"] == "ok"}
    assert working >= {"epoll", "asio", "libuv"}
    assert ("tokio" in working) == (BUILD / "unpark-peer-tokio").exists()
    assert len(list(tmp_path.glob("plots/*.png"))) == 4 and (tmp_path / "plots/index.html").exists()
    assert files_under(prefix) == before


def test_the_debian_package_holds_the_installation_and_names_what_it_needs(prefix, tmp_path):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    if not cached("Boost_DIR").startswith("/usr/lib/"):
        pytest.skip("this build's libraries are not Debian's")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("unpark_*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends")
    assert "libuv1" in needs and "python3-matplotlib" in needs
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert files_under(tmp_path / "root/usr") == files_under(prefix)
    assert "epoll" in run(tmp_path / "root/usr/bin/unpark", "list")
    assert run(tmp_path / "root/usr/bin/unpark-plot", "--help").startswith("usage: unpark-plot")


def test_an_outside_project_builds_on_the_installed_library(prefix, tmp_path):
    shutil.copytree(prefix, tmp_path / "prefix", symlinks=True)
    _, greeting = build_hello(tmp_path, "find_package", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    assert greeting.endswith("hello from epoll\nhello from asio\n")
    assert ("without liburing" in greeting) == (not cached("liburing_FOUND"))
    assert not any(str(ROOT) in file.read_text() for file in prefix.rglob("*.cmake"))


def test_an_outside_project_passes_over_a_newer_boost(prefix, tmp_path):
    (tmp_path / "BoostConfigVersion.cmake").write_text("set(PACKAGE_VERSION 1.999.0)\n"
                                                       "set(PACKAGE_VERSION_COMPATIBLE TRUE)\n")
    (tmp_path / "BoostConfig.cmake").write_text('message(FATAL_ERROR "the newer Boost was taken")')
    configure(tmp_path, "find_package", f"-DBoost_DIR={tmp_path}",
              f"-DCMAKE_PREFIX_PATH={prefix};{cached('Boost_DIR')}")
    assert f"Boost_DIR:PATH={cached('Boost_DIR')}\n" in (tmp_path / "build/CMakeCache.txt").read_text()


def test_an_outside_driver_gets_the_conformance_suite_without_what_only_our_tests_need(tmp_path):
    (tmp_path / "unpark").symlink_to(ROOT)
    (tmp_path / "my_driver.cpp").touch()
    configure(tmp_path, "unpark_conformance", "-DCMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON",
              "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
              environment=os.environ | {"PKG_CONFIG_LIBDIR": str(tmp_path / "nothing"), "PKG_CONFIG_PATH": ""})
    commands = (tmp_path / "build/compile_commands.json").read_text()
    assert "my_driver.cpp" in commands and "stream_test.cpp" in commands
    assert "built_in_backends.cpp" not in commands


def test_an_outside_project_fetches_the_library_with_neither_liburing_nor_the_harness_dependencies(tmp_path):
    # A repository of the working tree, so that the test sees changes that are not committed yet.
    repository = tmp_path / "unpark"
    for folder in ("cmake", "runtimes", "harness"):
        shutil.copytree(ROOT / folder, repository / folder)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    plain_git = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Snapshot"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *command, cwd=repository,
            env=os.environ | plain_git)

    configured, greeting = build_hello(
        tmp_path, "FetchContent", f"-DUNPARK_URL={repository.as_uri()}",
        *(f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in HARNESS_PACKAGES),
        PKG_CONFIG_LIBDIR=str(tmp_path / "nothing"), PKG_CONFIG_PATH="", CMAKE_PREFIX_PATH="", **plain_git)
    assert "without the uring back end" in configured
    assert re.fullmatch("no uring: .*without liburing.*\nhello from epoll\nhello from asio\n", greeting)

    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists(), "unpark added itself to the project's installation"
