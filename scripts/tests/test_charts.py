"""Which charts a report gets, and whether they can be read."""

import itertools

import made_up
import numpy
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from unpark_plot import drawing, gallery, page, report, styles, units

# Machado, Oliveira and Fernandes (2009): linear RGB as seen without one kind of cone.
VISIONS = {
    "normal": numpy.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.fixture
def sections_of(tmp_path):
    def arrange(cases, max_charts=gallery.DEFAULT_MAX_CHARTS):
        return gallery.sections_of(report.load([made_up.write(tmp_path / "r.json", made_up.report(cases))]), max_charts)
    return arrange


def charts_in(sections):
    return {(picture.chart.title, picture.chart.subtitle): picture.chart
            for section in sections for picture in section.pictures}


def test_sweeps_join_only_settings_that_differ_in_one_number(sections_of):
    cases = made_up.grid([{"connections": 1}, {"connections": 100}, {"connections": 100, "idle": 1000},
                          {"connections": 100, "rate": 2000}, {"connections": 100, "rate": 1000}], ["epoll"])
    charts = charts_in(sections_of(cases))
    assert [key for key in charts if " against " in key[0] and not key[0].startswith("echo: CPU")] == [
        ("echo: p50 against offered load", "100 connections"), ("echo: p99 against offered load", "100 connections"),
        ("echo: throughput against connections", ""), ("echo: throughput against idle connections", "100 connections")]
    body = charts["echo: p99 against offered load", "100 connections"].body
    assert [(body.x.names[x.median], y._asdict()) for x, y in body.lines[0].points] == [
        ("1k/s", cases[4]["metrics"]["latency_p99_ns"]), ("2k/s", cases[3]["metrics"]["latency_p99_ns"])]


def test_a_policy_stands_beside_the_default_and_the_peers_in_its_back_ends_colour(sections_of):
    cases = [made_up.case("epoll", {"policy": "balanced"}), made_up.case("libuv", {}),
             made_up.case("epoll", {"policy": "efficiency", "latency-budget": 500_000})]
    plain, policy, peer = (bar.series for bar in charts_in(sections_of(cases))["echo: throughput", ""].body.bars)
    assert (plain.label, policy.label, peer.label) == ("epoll", "epoll (efficiency, 500 µs)", "libuv")
    assert plain.style == policy.style and plain.variant != policy.variant


def test_a_parameter_that_varies_within_a_group_splits_no_line_and_is_named_in_the_baseline(tmp_path):
    cases = [made_up.case("epoll", {"threads": threads}, label=f"epoll threads={threads}") for threads in (1, 2)]
    reports = report.load([made_up.write(tmp_path / "r.json", made_up.report(cases))])
    (line,) = charts_in(gallery.sections_of(reports, 1))["echo: throughput against threads", ""].body.lines
    assert (line.series.label, len(line.points)) == ("epoll", 2)
    (table,) = page.verdicts_by_workload(reports)["echo"]
    assert (table.setting, table.baseline) == ("2 threads", "epoll with 1 thread")


def test_groups_that_did_not_run_interleaved_share_no_chart(sections_of):
    charts = charts_in(sections_of(made_up.grid([{"connections": 1}] * 2, ["asio", "epoll"])))
    assert [len(chart.body.bars) for (title, _), chart in charts.items() if title == "echo: throughput"] == [2, 2]


def test_a_search_that_the_generator_cut_short_is_a_lower_bound(sections_of):
    case = made_up.case("uring", {}, slo={"percentile": 99, "limit_ns": 1_000_000, "met": None, "at_least": True})
    case["metrics"]["slo_ops_per_second"] = made_up.estimate(90_000)
    assert charts_in(sections_of([case]))["echo: highest rate with p99 ≤ 1 ms", ""].body.bars[0].text == "≥ 90k"


def test_each_flag_has_its_own_mark_unless_every_case_carries_it(sections_of):
    flags = {"asio": ["noisy"], "epoll": ["noisy", "stalled"], "uring": ["client-bound", "noisy", "stalled"]}
    chart = charts_in(sections_of([made_up.case(name, {}, flags=flags[name]) for name in flags]))["echo: CPU", ""]
    assert [bar.series.label for bar in chart.body.bars] == ["asio", "epoll ‡", "uring †‡"]
    assert "Flags: client-bound (†), noisy (all), stalled (‡)." in chart.notes


def test_percentiles_are_marked_at_the_median_each_nine_and_the_maximum(sections_of):
    curve = [{"percentile": at, "latency_ns": 1000} for at in (10, 50, 90, 95, 99, 99.5, 100)]
    chart = charts_in(sections_of([made_up.case("epoll", {}, latency_curve=curve)]))["echo: latency by percentile", ""]
    assert [name for _, name in sorted(chart.body.x.names.items())] == ["50", "90", "99", "max"]


def test_few_rounds_claim_no_interval(sections_of):
    chart = charts_in(sections_of([made_up.case("epoll", {}, rounds=[{}] * 5)]))["echo: throughput", ""]
    assert "too few rounds" in chart.notes[0]


def test_past_the_limit_every_workload_keeps_charts_and_the_rest_are_counted(sections_of):
    cases = made_up.grid([{"connections": n} for n in range(1, 21)], ["epoll"], ["echo", "rpc", "http"])
    sections = sections_of(cases, 30)
    assert len(charts_in(sections)) == 30
    assert {title for title, _ in charts_in(sections)} >= {"echo: throughput", "rpc: throughput", "http: throughput"}
    assert sum(section.left_out for section in sections) == len(charts_in(sections_of(cases))) - 30


def test_too_many_cases_for_one_chart_are_refused(sections_of):
    with pytest.raises(report.BadInput, match="the limit is 200"):
        sections_of(made_up.grid([{}], ["epoll"] * 201))


@pytest.mark.parametrize("backends", [made_up.BACKENDS, ["epoll", "a long name " * 20, "한국어" * 30, "W" * 90]])
def test_no_text_overlaps_or_leaves_its_chart(sections_of, backends):
    cases = made_up.grid([{"connections": n, "size": 64} for n in (1, 900, 1000, 10_000)], backends)
    for chart in {title: chart for (title, _), chart in charts_in(sections_of(cases)).items()}.values():
        canvas = drawing.compose(chart)
        canvas.save()
        figure = canvas.figure
        renderer = FigureCanvasAgg(figure).get_renderer()
        marks = [tick.label1 for axis in (figure.axes[0].xaxis, figure.axes[0].yaxis) for tick in axis.get_major_ticks()
                 if min(axis.get_view_interval()) <= tick.get_loc() <= max(axis.get_view_interval())]
        boxes = [(text.get_text(), text.get_window_extent(renderer)) for text in figure.texts + marks]
        assert len(marks) >= 2
        assert [text for text, box in boxes if not all(figure.bbox.contains(*point) for point in box.corners())] == []
        assert [(a, b) for (a, one), (b, other) in itertools.combinations(boxes, 2) if one.overlaps(other)] == []


def lab(colour, vision):
    encoded = numpy.array(to_rgb(colour))
    linear = numpy.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    to_xyz = numpy.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    xyz = to_xyz @ numpy.clip(vision @ linear, 0, 1) / to_xyz.sum(axis=1)
    x, y, z = numpy.where(xyz > 0.008856, numpy.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return numpy.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISIONS)
def test_colours_stay_apart_for_colour_blind_readers(vision):
    colours = [style.colour for style in styles.BUILT_IN.values()] + styles.SPARE_COLOURS + ["white"]
    for one, other in itertools.combinations(colours, 2):
        assert numpy.linalg.norm(lab(one, VISIONS[vision]) - lab(other, VISIONS[vision])) > 15, (one, other)


def test_each_back_end_has_its_own_marker_and_a_users_server_takes_no_built_in_colour():
    assert len({styles.style_of(name).marker for name in made_up.BACKENDS}) == len(made_up.BACKENDS)
    assert styles.style_of("nginx").colour not in {style.colour for style in styles.BUILT_IN.values()}


@pytest.mark.parametrize("format, value, text", [
    (units.count, 999_600, "1M"), (units.count, 0.085, "0.085"), (units.duration, 16_420, "16.4 µs"),
    (units.duration, 999.7, "1 µs"), (units.size, 1000, "1,000 B"), (units.size, 102_400, "100 KiB"),
    (units.ratio, 1.004, "1.00"), (units.ratio, 0.0123, "0.0123"),
])
def test_numbers_have_three_digits_and_a_unit(format, value, text):
    assert format(value) == text
