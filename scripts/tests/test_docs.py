"""The manual's commands run, its code compiles, and its links lead somewhere."""

import re
import shlex
import subprocess

import pytest
from project import BUILD, ROOT, blocks, broken_links, cached, pages

# These need a user's own files or hosts. test_gate.py and test_other_servers.py run their like.
NEEDS_MORE = re.compile(r"gate\.json|old\.json|ssh ")


def commands():
    lines = (line for page in pages(ROOT) for block in blocks(page, "sh") for line in block.splitlines())
    ours = (re.match(r"(?:build/)?((?:unpark |runtimes/examples/).*)", line) for line in lines)
    return [found[1] for found in ours if found and not NEEDS_MORE.search(found[1])]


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


@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_code_compiles(page):
    code = "".join(blocks(ROOT / page, "cpp"))
    assert code
    dependencies = set(re.findall(r"-isystem (\S+)", (BUILD / "compile_commands.json").read_text()))
    subprocess.run([cached("CMAKE_CXX_COMPILER"), "-std=c++20", "-fsyntax-only", "-Wall", "-Werror",
                    *(f"-isystem{folder}" for folder in dependencies),
                    f"-I{ROOT}/runtimes/include", "-xc++", "-"], input=code, text=True, check=True)


def test_links_lead_somewhere():
    assert [link for page in pages(ROOT) for link in broken_links(page)] == []


def test_the_map_of_terms_names_the_files_that_hold_them():
    table = (ROOT / "docs/how-it-works.md").read_text().partition("## Where each term lives")[2]
    rows = re.findall(r"\| ([^|]+) \| ([^|]+\.[ch]pp`) \|$", table, re.MULTILINE)
    assert len(rows) > 15
    for terms, files in rows:
        source = "".join((ROOT / "runtimes" / file).read_text() for file in re.findall(r"`(.+?)`", files))
        assert [term for term in re.findall(r"(\w+)`", terms) if term not in source] == [], files
