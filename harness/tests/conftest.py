"""End-to-end tests find the program in $UNPARK and the build folder in $UNPARK_BUILD."""
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("UNPARK_BUILD", ROOT / "build"))


@pytest.fixture(scope="session")
def unpark(build):
    """The program's path."""
    return os.environ.get("UNPARK", str(build / "unpark"))
