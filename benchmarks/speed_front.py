"""The worklist, the report and the export, as the fleet grows."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

import gridvitals
from benchmarks.harness import SCALE, Measured, command, measure, report
from gridvitals.demo import hydro, register


def plant(root: Path, assets: int, units: int) -> Path:
    """A register with its defects, and a month of hydro units: 20,000 readings each."""
    if assets:
        register.simulate(assets).write(root, parquet=True)
    if units:
        story = hydro.simulate(units, days=30)
        del story.tables["defects"]  # no time goes into training models that are not measured
        story.write(root, parquet=True)
    gridvitals.build(root)
    return root


def one_asset(folder: Path, view: str) -> float:
    """The median milliseconds, warm, over ten listed assets."""
    with gridvitals.connect(folder) as connection:
        listed = connection.sql("SELECT asset_id FROM worklist ORDER BY md5(asset_id) LIMIT 11")
        seconds = []
        for (asset_id,) in listed.fetchall():
            started = time.perf_counter()
            [_] = connection.execute(f"FROM {view} WHERE asset_id = ?", [asset_id]).fetchall()
            seconds.append(time.perf_counter() - started)
    return 1000 * median(seconds[1:] or seconds)


def open_page(page: Path) -> float:
    """Seconds of work by Chromium's main thread until the page's first chart is drawn."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1280, "height": 2000})
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        tab.goto(page.as_uri())
        tab.wait_for_selector(".main-svg")
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def reading(name: str, folder: Path) -> dict[str, object]:
    written = command("report", folder)
    page = folder / "report.html"
    with gridvitals.connect(folder) as connection:
        [(listed,)] = connection.sql("SELECT count(*) FROM worklist").fetchall()
    return {
        "fleet": name,
        "listed": f"{listed:,}",
        "one asset, live.worklist, ms": one_asset(folder, "live.worklist"),
        "report, s": written.seconds,
        "report, peak MB": round(written.peak_mb),
        "page, MB": page.stat().st_size / 1e6,
        "first chart, browser CPU s": open_page(page) if shutil.which("chromium") else "",
    }


def with_gridvitals(folder: Path, view: str, output: Path) -> Callable[[], None]:
    from gridvitals.export import export

    return lambda: export(folder, output, view)


def with_polars(folder: Path, view: str, output: Path) -> Callable[[], None]:
    """What an analyst would write instead. It does not guard against formulas."""
    import duckdb

    def write() -> None:
        with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
            rows = connection.sql(f"FROM {view}").pl()
        if output.suffix == ".xlsx":
            rows.with_columns(
                pl.col(pl.Datetime("us", "*")).dt.replace_time_zone(None)
            ).write_excel(output)
        else:
            {".csv": rows.write_csv, ".parquet": rows.write_parquet}[output.suffix](output)

    return write


def exporting(folder: Path, view: str, suffix: str) -> dict[str, object]:
    read = {".csv": pl.read_csv, ".parquet": pl.read_parquet, ".xlsx": pl.read_excel}[suffix]
    runs: list[Measured] = []
    ids = []
    for write in (with_gridvitals, with_polars):
        output = folder / f"exported{suffix}"
        runs.append(measure(write, folder, view, output))
        ids.append(read(output, columns=["asset_id"])["asset_id"].sort())
        output.unlink()
    assert ids[0].equals(ids[1])
    ours, theirs = runs
    return {
        "view": view,
        "rows": f"{len(ids[0]):,}",
        "format": suffix,
        "gridvitals, s": ours.seconds,
        "Polars, s": theirs.seconds,
        "times as fast": theirs.seconds / ours.seconds,
        "gridvitals, MB": round(ours.peak_mb),
        "Polars, MB": round(theirs.peak_mb),
    }


def compare(registers: dict[str, Path], sensed: dict[str, Path]) -> None:
    report("Worklist and report", [reading(*fleet) for fleet in (registers | sensed).items()])
    cases = [(folder, "defect_risk") for folder in registers.values()]
    cases += [(folder, "readings") for folder in sensed.values()]
    rows = [exporting(*case, suffix) for case in cases for suffix in (".parquet", ".csv")]
    rows += [exporting(folder, "worklist", ".xlsx") for folder in registers.values()]
    report("Export", rows)


def main() -> None:
    assets = [max(2000, round(n * SCALE)) for n in (66_000, 660_000)]
    units = [max(4, round(n * SCALE)) for n in (30, 300)]
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        compare(
            {f"{n:,} assets": plant(root / f"register{n}", n, 0) for n in sorted(set(assets))},
            {f"{n:,} hydro units": plant(root / f"hydro{n}", 0, n) for n in sorted(set(units))},
        )
