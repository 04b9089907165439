"""index.html in headless Chromium, on a wide screen and on a phone's."""

import os
import shutil

import made_up
import pytest
from plotting import HOSTILE_NAMES, plotted
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

MARKUP = "<script>document.title='owned'</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    cases = made_up.grid([{"connections": 1}, {"connections": 64}], made_up.BACKENDS + HOSTILE_NAMES)
    cases[1]["flags"] = ["client-bound", MARKUP]
    cases[2]["slo"] = {"percentile": 99, "limit_ns": 1_000_000, "met": False, "at_least": False}
    cases[3]["latency_by_size"] = [
        {"bytes": 102_400, "samples": 50, "p50_ns": 70_000, "p99_ns": None, "p999_ns": None, "max_ns": 90_000}]
    cases += [made_up.not_ok("uring", {}, "skipped", "denied " + MARKUP, workload=MARKUP, group=2),
              made_up.not_ok("poll", {}, "failed", "a wrong byte " + "x" * 200, workload=MARKUP, group=2)]
    old = made_up.report(cases, summary=[MARKUP], gate={"limit": 0.1, "outcome": "tripped", "findings": [MARKUP]})
    old["comparisons"][1].update(verdict="inconclusive", reason="the interval is too wide")
    new = made_up.report(cases[:3], environment={"cpu_model": MARKUP, "kernel": "6.1.0"})
    plotted(folder / "plots", made_up.write(folder / "old.json", old), made_up.write(folder / "new.json", new))
    # Away from its charts' files, the page has to stand alone.
    return shutil.move(folder / "plots/index.html", folder / "index.html")


@pytest.fixture(scope="module")
def browser(page):
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and chromedriver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(service=Service(chromedriver), options=options) as driver:
        driver.get(page.as_uri())
        driver.execute_script("document.querySelectorAll('details').forEach(each => each.open = true)")
        yield driver


def each(browser, selector, expression="it.innerText"):
    return browser.execute_script(f"return [...document.querySelectorAll(arguments[0])].map(it => {expression})",
                                  selector)


def test_verdicts_come_first_and_every_link_leads_somewhere(browser):
    assert each(browser, "h2") == ["Verdicts", "echo", MARKUP, "Flags", "Not measured", "Environment"]
    assert all(each(browser, "a", "document.querySelector(it.hash) != null"))


def test_a_verdict_has_its_ratio_and_interval(browser):
    first = next(made_up.comparisons(made_up.grid([{"connections": 1}], ["asio", "epoll"])))
    assert each(browser, "#verdicts h4")[0] == "1 connection: against asio · old"
    assert each(browser, "#verdicts td")[0] == "{median:.2f}× ({low:.2f}–{high:.2f})\n{verdict}".format(
        verdict=first["verdict"], **first["ratio"])


def test_caveats_are_on_the_page(browser):
    text = each(browser, "body")[0]
    for expected in ["1 of 40 cases failed", "tripped", "The generator was the limit.", "Skipped: denied",
                     "Failed: a wrong byte", "p99 ≤ 1 ms", "missed", "inconclusive1", "1 the interval is too wide",
                     "100 KiB\t50\t70 µs\tunknown"]:
        assert expected in text
    assert "A made-up CPU" in each(browser, ".differs") and "6.1.0" not in each(browser, ".differs")


def test_users_text_stays_text(browser):
    assert browser.title == "unpark: old, new"
    assert each(browser, "script, [onerror]") == []
    assert {f"{name} · old" for name in HOSTILE_NAMES} <= set(each(browser, "#verdicts th"))
    assert MARKUP in each(browser, "#verdicts li") and MARKUP in each(browser, "#environment td")


def test_the_page_needs_no_other_file(browser):
    assert each(browser, "img", "it.naturalWidth > 0") == [True] * 14
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("width, columns", [(1440, 3), (360, 1)])
def test_the_page_fits_the_screen_with_legible_charts(browser, width, columns):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600})
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert len(set(each(browser, "img", "it.x"))) == columns
    assert min(each(browser, "img", "it.width")) >= 330
