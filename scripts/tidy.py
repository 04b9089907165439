"""Runs clang-tidy in parallel, skipping the files that passed before with the same inputs.

Usage, from the checkout's root: tidy.py BUILD_FOLDER FILE...

A pass is remembered under a digest of the tool's version and configuration, the file's flags, and the
content of all that it includes. The checkout's path is left out, so checkouts share their passes.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# The flags are those of the g++ build, and clang does not know all of its warnings.
# CMakeLists.txt says why clang is not asked about deprecation.
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-Wno-unknown-warning-option",
        "--extra-arg=-Wno-deprecated-declarations"]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "unpark" / "tidy"
JOBS = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Unit:
    """A source file of the build, with its compile command and every file that it reads."""

    command: str
    inputs: frozenset[Path]


def read_units(build: Path, scratch: Path) -> dict[Path, Unit]:
    """Scans the build, leaving in `scratch` a compilation database with one entry for each file."""
    entries = json.loads((build / "compile_commands.json").read_text())
    by_file = {entry["file"]: entry for entry in reversed(entries)}
    database = scratch / "compile_commands.json"
    database.write_text(json.dumps(list(by_file.values())))
    # A file that cannot be scanned is left out here, so clang-tidy sees it and reports the cause.
    scan = subprocess.run(
        ["clang-scan-deps-19", f"-compilation-database={database}", "-format=experimental-full",
         "-j", str(JOBS)],
        capture_output=True, check=False)
    resolve = functools.cache(lambda name: Path(name).resolve())
    return {
        resolve(found["input-file"]): Unit(
            by_file[found["input-file"]]["command"], frozenset(map(resolve, found["file-deps"])))
        for unit in json.loads(scan.stdout)["translation-units"] for found in unit["commands"]
    }


def files_to_check(wanted: list[Path], units: dict[Path, Unit]) -> list[Path]:
    """Replaces each header by a source file that includes it. A header that none includes stands alone."""
    chosen = [file for file in wanted if file.suffix != ".hpp"]
    for header in (file for file in wanted if file.suffix == ".hpp"):
        users = [file for file, unit in units.items() if header in unit.inputs]
        if not set(users) & set(chosen):
            chosen.append(min(users, key=lambda file: len(units[file].inputs), default=header))
    return chosen


@functools.cache
def content_digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@functools.cache
def settings(folder: Path) -> str:
    """The tool's version, and the configuration in force in the folder."""
    version = subprocess.check_output([*TIDY, "--version"], text=True).splitlines()[0]
    return version + subprocess.check_output([*TIDY, "--dump-config", str(folder / "any.cpp"), "--"], text=True)


def pass_marker(file: Path, unit: Unit) -> Path:
    """The file whose existence says that these very inputs passed."""
    # Neither the compiler's name nor -Werror changes what clang-tidy finds.
    flags = [flag for flag in unit.command.split()[1:] if flag != "-Werror"]
    parts = [*TIDY, settings(file.parent), " ".join(flags)]
    parts += [f"{path} {content_digest(path)}" for path in unit.inputs]
    portable = sorted(part.replace(str(Path.cwd()), ".") for part in parts)
    return CACHE / hashlib.sha256("\n".join(portable).encode()).hexdigest()


def check(file: Path, database: Path, marker: Path | None) -> bool:
    result = subprocess.run([*TIDY, "-p", str(database), str(file)], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    elif marker:
        marker.touch()
    return result.returncode == 0


def main(build: str, *names: str) -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(JOBS) as pool:
        units = read_units(Path(build), Path(scratch))
        files = files_to_check([Path(name).resolve() for name in names], units)
        # clang-tidy guesses the flags of a file outside the build, so that result is never remembered.
        markers = {file: pass_marker(file, units[file]) for file in files if file in units}
        stale = [file for file in files if file not in markers or not markers[file].exists()]
        print(f"checking {len(stale)} of {len(files)} files; the others passed before", flush=True)
        passed = list(pool.map(lambda file: check(file, Path(scratch), markers.get(file)), stale))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
