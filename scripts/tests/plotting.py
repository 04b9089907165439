"""Runs scripts/plot as a user does, and reads what it drew."""

import subprocess
from xml.etree import ElementTree

from project import ROOT

HOSTILE_NAMES = ["<script>alert(1)</script>", "$x$ \\frac{", "한국어 서버", "_a|b&amp;\"'", "=1+1 {{ 7*7 }}"]


def plot(*arguments, **options):
    return subprocess.run([ROOT / "scripts/plot", *arguments], capture_output=True, text=True, timeout=200, **options)


def plotted(folder, *arguments):
    result = plot(*arguments, "--out", folder)
    assert (result.returncode, result.stderr) == (0, "")
    return folder


def texts(svg):
    return [element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]
