"""The manual's commands run, and its links lead somewhere."""
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("UNPARK_BUILD", ROOT / "build"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a user's own files or hosts. test_gate.py and test_other_servers.py run their like.
NEEDS_MORE = re.compile(r"gate\.json|old\.json|ssh ")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands():
    lines = (line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines())
    ours = (re.match(r"(?:build/)?((?:unpark |runtimes/examples/).*)", line) for line in lines)
    return [found[1] for found in ours if found and not NEEDS_MORE.search(found[1])]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("command", commands())
def test_a_command_runs(command, tmp_path):
    program, *words = shlex.split(command, comments=True)
    if words[:1] == ["run"]:
        window = "50ms" if "--slo" in words else "200ms"  # A search has many.
        words = shlex.split(re.sub(r" --rounds \d+", "", shlex.join(words)) + f" --rounds 1 --duration {window}")
    done = subprocess.run([BUILD / program, *words], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    if done.returncode == 1 and " was skipped: " in done.stdout and " failed: " not in done.stdout:
        pytest.skip(re.search(r"\S+ was skipped: .*", done.stdout)[0])
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_the_map_of_terms_names_real_files():
    paths = re.findall(r"`(\w+/[\w/]+\.[ch]pp)`", (ROOT / "docs/how-it-works.md").read_text())
    assert len(paths) > 15
    assert [path for path in paths if not (ROOT / path).exists() and not (ROOT / "runtimes" / path).exists()] == []
