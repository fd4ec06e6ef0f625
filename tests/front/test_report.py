import shutil
from datetime import timedelta

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from gridvitals import UserError
from gridvitals.report import charts
from gridvitals.report.page import write_report
from tests.plant import Plant, run_cli, utc

CHROMIUM = shutil.which("chromium")
NAME = "</script><img src=x onerror=\"document.title='ran'\">'{{7*7}}"
TAG = '<a href="https://example.com">t</a><b>&lt;'


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=60_000)  # a loaded machine draws slowly
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Open a page offline. It must raise no error and ask for nothing but itself."""
    page, problems = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda r: r.is_navigation_request() or problems.append(r.url))

    def go(path, width=1280):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield go
    page.context.close()
    assert problems == []


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    plant = Plant(tmp_path_factory.mktemp("report") / "plant")
    times = [utc("2024-07-01T12:00") - timedelta(hours=n) for n in range(23, -1, -1)]
    values = [float(n) for n in range(24)]
    plant.write("gridvitals.toml", 'timezone = "Europe/Lisbon"')
    plant.write("assets.csv", pl.DataFrame({"asset_id": [NAME], "site": TAG, "model": TAG}))
    plant.write("tags.csv", pl.DataFrame({"tag": [TAG], "limit_low": -9, "limit_high": 15}))
    rows = {"asset_id": NAME, "ts": times}
    plant.write("readings.parquet", pl.DataFrame(rows | {"tag": TAG, "value": values}))
    plant.write("alarms.parquet", pl.DataFrame(rows | {"code": "1", "message": TAG}))
    plant.build()
    return plant


def test_markup_stays_text_in_the_page_and_its_charts(marked_up, visit):
    page = visit(write_report(marked_up.root))
    expect(page.locator(".id")).to_have_text(NAME)
    expect(page.locator(".annotation-text").last).to_have_text(f"{TAG} and its limits")
    expect(page.locator(".asset .ytick").filter(has_text=TAG)).to_have_count(1)
    assert page.locator("main img, main a:not([href^='#'])").count() == 0
    assert page.title() != "ran"


def test_times_are_the_plants_and_an_old_page_says_so(marked_up, visit):
    page = visit(write_report(marked_up.root))
    expect(page.locator("header")).to_contain_text("1 Jul 2024, 13:00 (Europe/Lisbon)")
    expect(page.locator("#age")).to_contain_text("days old")
    expect(page.locator(".asset .main-svg").first).to_be_visible()
    line = page.evaluate("document.querySelector('.chart').data.find(t => t.yaxis === 'y2')")
    assert (line["x"][-1], line["y"][-1]) == ("2024-07-01 13:00:00", 23)


def test_the_demo_shows_every_section(demo, visit, tmp_path):
    result = run_cli("report", demo.root, tmp_path / "page.html", "--top", 30)
    assert result.returncode == 0, result.stderr
    page = visit(tmp_path / "page.html")
    listed = demo.query("SELECT asset_id FROM worklist ORDER BY rank LIMIT 30")
    assert page.locator(".id").all_text_contents() == [asset_id for (asset_id,) in listed]
    expect(page.locator("header")).to_contain_text("Simulated data")

    page.fill("#filter", "hyd-01")
    unit = page.locator(".asset:visible")
    expect(unit).to_have_count(1)
    unit.evaluate("details => details.open = true")
    expect(unit.locator(".annotation-text")).to_contain_text(
        ["Condition index", "Probability of clogged drainage", "cover_water_level"]
    )
    assert unit.locator(".js-fill").count() >= 1  # the forecast's band
    for section, count in (("alarms", 1), ("risk", 2)):
        for chart in page.locator(f"#{section} .chart").all()[:count]:
            chart.scroll_into_view_if_needed()
            expect(chart.locator(".trace").first).to_be_attached()
    expect(page.locator("#alarms")).to_contain_text("grid voltage dip", ignore_case=True)
    expect(page.locator("#models")).to_contain_text("persistence")


def test_the_page_fits_a_phone_and_its_filter_says_when_nothing_matches(demo, visit, tmp_path):
    page = visit(write_report(demo.root, tmp_path / "page.html", top=3), width=360)
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    expect(page.locator(".asset .main-svg").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.fill("#filter", "no such asset")
    expect(page.locator(".asset:visible")).to_have_count(0)
    expect(page.locator("#no-match")).to_be_visible()


def test_an_empty_plant_has_a_page_that_gives_no_all_clear(plant, visit):
    plant.build()
    page = visit(write_report(plant.root))
    expect(page.locator("#worklist")).to_contain_text("No asset is listed. That is no all-clear")
    expect(page.locator(".tile b")).to_have_text(["–"] * 5)
    expect(page.locator("#models")).to_contain_text("Waiting for data")


def test_a_lone_spike_does_not_set_a_charts_scale_but_the_newest_reading_does():
    calm = [0.9] * 20
    for values, lowest in (([*calm, -50.0, *calm], 0), ([*calm, -4.0], -4)):
        times = [utc("2024-07-01") + timedelta(hours=n) for n in range(len(values))]
        health = pl.DataFrame({"ts": times, "tci": values, "tci_low": values})
        figure = charts.condition(times[-1], health, *[health.clear()] * 4)
        low, high = figure["layout"]["yaxis"]["range"]
        assert lowest - 1 < low < lowest and 1 < high < 2


def test_only_an_earlier_report_is_replaced(marked_up, tmp_path):
    for _ in range(2):
        write_report(marked_up.root, tmp_path / "page.html")
    (tmp_path / "page.html").write_text("mine")
    with pytest.raises(UserError, match="exists"):
        write_report(marked_up.root, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text() == "mine"
