"""Filling the template and writing the page."""

from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

import gridvitals
from gridvitals.demo import MARKER
from gridvitals.output import writing
from gridvitals.report.fleet import fleet_sections
from gridvitals.report.listed import listed_assets
from warehouse.errors import UserError
from warehouse.quoting import literal
from warehouse.schema.worklist import URGENCIES
from warehouse.storage.folder import Folder

_OPENING = b"<!doctype html><!-- gridvitals report -->"


def write_report(
    folder: Path, output: Path | None = None, top: int = 100, *, overwrite: bool = False
) -> Path:
    """Write the page, by default as the folder's `report.html`. It replaces an earlier report."""
    plant = Folder(folder)
    output = output or plant.root / "report.html"
    if output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{output} must end in .html.")
    with writing(plant, output, overwrite=overwrite or _is_report(output)) as draft:
        draft.write_bytes(_OPENING + _render(plant, top).encode())
    return output


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING


def _render(plant: Folder, top: int) -> str:
    with gridvitals.connect(plant.root) as connection:
        [(zone,)] = connection.sql("SELECT coalesce(setting('timezone'), 'UTC')").fetchall()
        connection.execute(f"SET TimeZone = {literal(zone)}")
        [build] = connection.sql("FROM builds ORDER BY build_id DESC LIMIT 1").pl().to_dicts()
        content = {"listed": listed_assets(connection, top), **fleet_sections(connection)}
    templates = Environment(
        loader=PackageLoader("gridvitals.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": _number, "percent": _percent, "time": _time, "words": _words}
    return templates.get_template("page.html").render(
        content,
        name=plant.root.name,
        build=build,
        zone=zone,
        is_simulated=(plant.root / MARKER).exists(),
        order=URGENCIES,
        plotly=get_plotlyjs(),
    )


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _percent(share: float | None) -> str:
    if share is None:
        return ""
    return ">99%" if 0.99 < share < 1 else f"{share:.{1 if share < 0.1 else 0}%}"


def _words(name: str | None) -> str:
    return (name or "").replace("_", " ")


def _time(time: datetime | None, pattern: str = "%d %b %Y, %H:%M") -> str:
    return "" if time is None else time.strftime(pattern.replace("%d", str(time.day)))
