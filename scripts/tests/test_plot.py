"""scripts/plot from the command line: the files that it writes, and the input that it refuses."""

import json
import os
import tracemalloc

import made_up
import pytest
from PIL import Image
from plotting import HOSTILE_NAMES, plot, plotted, texts
from project import ROOT
from unpark_plot import report

ONE = {"connections": 1, "size": 64}


@pytest.fixture
def small(tmp_path):
    return made_up.write(tmp_path / "small.json", made_up.report(made_up.grid([ONE], ["asio", "epoll"])))


def test_each_chart_is_an_svg_and_a_png_even_with_another_python_first_on_path(small, tmp_path):
    (tmp_path / "python3").symlink_to("/bin/false")
    result = plot(small, "--out", tmp_path / "new/plots", env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert (result.returncode, result.stderr) == (0, "")
    kinds = ["throughput", "latency-by-percentile", "cpu", "cpu-against-p99", "wakeups", "system-calls"]
    names = {f"echo-{kind}-1-connection-64-b.{suffix}" for kind in kinds for suffix in ("svg", "png")}
    assert set(os.listdir(tmp_path / "new/plots")) == names | {"index.html"}
    for png in (tmp_path / "new/plots").glob("*.png"):
        assert (0xe6, 0x9f, 0x00, 0xff) in set(Image.open(png).getdata()), f"{png.name} lacks asio's colour"


def test_bars_show_medians_and_never_pass_off_unknown_failed_or_flagged_cases(tmp_path):
    cases = made_up.grid([ONE], ["asio", "epoll", "uring"])
    cases[0]["metrics"]["ops_per_second"] = made_up.estimate(162_400)
    cases[1]["metrics"]["ops_per_second"] = None
    cases[2]["flags"] = ["client-bound"]
    cases += [made_up.not_ok("poll", ONE, "failed", "a wrong byte"), made_up.not_ok("tokio", ONE, "skipped", "absent")]
    source = made_up.write(tmp_path / "r.json", made_up.report([], comparisons=[]) | {"cases": cases})
    shown = texts(plotted(tmp_path, source, "--max-charts=1") / "echo-throughput-1-connection-64-b.svg")
    rows = dict(zip(shown, shown[1:]))
    assert (rows["asio"], rows["epoll"], rows["poll"]) == ("162k", "unknown", "failed")
    assert "uring †" in shown and "client-bound (†)" in " ".join(shown) and "tokio" not in shown


def test_users_text_stays_text(tmp_path):
    cases = made_up.grid([ONE], [*HOSTILE_NAMES, "a\x00\ud800b"], workloads=["../$y$/<b>"])
    folder = plotted(tmp_path / "plots", made_up.write(tmp_path / "r.json", made_up.report(cases)), "--max-charts=2")
    assert sorted(os.listdir(tmp_path)) == ["plots", "r.json"]
    charts = list(folder.glob("*.svg"))
    assert len(charts) == 2
    for svg in charts:
        assert {*HOSTILE_NAMES, "a\ufffd\ufffdb"} <= set(texts(svg))
        assert any(text.startswith("../$y$/<b>: ") for text in texts(svg))


def test_reports_are_overlaid_under_the_names_that_tell_them_apart(small, tmp_path):
    for name in ("before", "after"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "report.json").write_bytes(small.read_bytes())
    plotted(tmp_path, tmp_path / "before/report.json", tmp_path / "after/report.json", "--max-charts=1")
    labels = [text for text in texts(tmp_path / "echo-throughput-1-connection-64-b.svg") if "·" in text]
    assert labels == ["asio · before", "asio · after", "epoll · before", "epoll · after"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_saved_by_an_editor_gives_the_same_page(small, tmp_path, encoding):
    clean = (plotted(tmp_path / "clean", small, "--max-charts=1") / "index.html").read_bytes()
    small.write_text(json.dumps(json.loads(small.read_text()), indent=1), encoding=encoding, newline="\r\n")
    assert (plotted(tmp_path / "saved", small, "--max-charts=1") / "index.html").read_bytes() == clean


@pytest.mark.parametrize("spoil, cause", [
    (lambda text: "", "empty"),
    (lambda text: text[:500], "truncated"),
    (lambda text: "[" * 100_000, "not valid JSON"),
    (lambda text: "[1]", "not an unpark report"),
    (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
    (lambda text: text.replace('"cases"', '"rows"'), "'cases' is a required property"),
    (lambda text: text.replace('"status": "ok"', '"status": "fine"'), "cases[0].status"),
    (lambda text: text.replace('"median": 0.9,', '"median": -1,'), "cases[0].metrics.cpu_cores"),
    (lambda text: text.replace('"median": 0.9,', '"median": NaN,'), "nan is out of range"),
    (lambda text: text.replace('"size": 64', '"size": 1e999'), "inf is out of range"),
    (lambda text: text.replace('"case": 1', '"case": 2'), "comparisons[0]"),
])
def test_a_bad_report_is_refused_with_its_name_and_the_cause(small, tmp_path, spoil, cause):
    small.write_text(spoil(small.read_text()))
    with pytest.raises(report.BadInput) as refusal:
        report.load([small])
    assert str(small) in str(refusal.value) and cause in str(refusal.value)


def test_a_refusal_is_one_line_with_status_2_and_writes_nothing(small, tmp_path):
    with open(tmp_path / "huge.json", "wb") as huge:
        huge.truncate(report.MAX_REPORT_BYTES + 1)
    for arguments, cause in [
        ([small, tmp_path / "absent.json", "--out", tmp_path / "plots"], "absent.json: No such file"),
        ([tmp_path / "huge.json", "--out", tmp_path / "plots"], "huge.json: larger than the limit of 2 GiB"),
        ([small, "--out", small], "cannot write to"),
    ]:
        result = plot(*arguments)
        assert (result.returncode, result.stderr.count("\n")) == (2, 1) and cause in result.stderr
    assert not (tmp_path / "plots").exists()


def test_a_missing_module_is_named(small, tmp_path):
    (tmp_path / "jinja2.py").write_text("raise ModuleNotFoundError(name='jinja2')")
    result = plot(small, "--out", tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert result.returncode == 2 and "python3-jinja2" in result.stderr


def test_only_its_own_page_is_replaced_unless_forced(small, tmp_path):
    (tmp_path / "index.html").write_text("my home page")
    result = plot(small, "--out", tmp_path)
    assert result.returncode == 2 and "--force" in result.stderr
    assert (tmp_path / "index.html").read_text() == "my home page"
    plotted(tmp_path, small, "--force", "--max-charts=0")
    assert "Verdicts" in (plotted(tmp_path, small, "--max-charts=0") / "index.html").read_text()


def test_a_report_with_nothing_measured_gives_a_page_that_says_why(tmp_path):
    document = made_up.report([made_up.not_ok("uring", ONE, "skipped", "denied by seccomp")], partial=True)
    page = (plotted(tmp_path, made_up.write(tmp_path / "r.json", document)) / "index.html").read_text()
    assert "denied by seccomp" in page and "interrupted" in page and "<img" not in page


def test_rounds_are_not_kept_in_memory(tmp_path):
    rounds = [{"latency": {"lowest_ns": list(range(1000, 1200))}}] * 20
    cases = [case | {"rounds": rounds} for case in made_up.grid([{"connections": n} for n in range(1, 9)])]
    source = made_up.write(tmp_path / "r.json", made_up.report(cases))
    tracemalloc.start()
    report.parse(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * source.stat().st_size


def test_the_reference_report_can_be_read():
    (reference,) = report.load([ROOT / "results/reference/report.json"])
    assert reference.cases
