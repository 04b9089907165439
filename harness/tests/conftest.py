"""End-to-end tests find the program in $UNPARK and the build folder in $UNPARK_BUILD."""
import os
from pathlib import Path

import pytest

from cli_support import Cli

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("UNPARK_BUILD", ROOT / "build"))


@pytest.fixture(scope="session")
def unpark(build):
    """The program's path."""
    return os.environ.get("UNPARK", str(build / "unpark"))


@pytest.fixture
def cli(unpark, tmp_path):
    """Runs the program in a folder of the test's own, and checks that it leaves no process behind."""
    program = Cli(unpark, tmp_path)
    yield program
    program.expect_no_process_left()
