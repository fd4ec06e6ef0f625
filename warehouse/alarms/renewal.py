"""Keeping the summaries of the alarm log by month, so that an update reads only its own months."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from warehouse.build import Build
from warehouse.quoting import literal

if TYPE_CHECKING:
    import ibis.expr.types as ir

BEGINNING = datetime(1000, 1, 1, tzinfo=UTC)


def changed_from(build: Build, name: str, reach: timedelta = timedelta(0)) -> datetime | None:
    """The earliest time for which the running asset's table `name` may be out of date, if any.

    What is said of an alarm may depend on what happens up to `reach` later. When time merely
    passes there is nothing to do, and Ibis need not even be imported.
    """
    scopes = [scope.widen(reach) for scope in build.changes()]
    has_alarms = any(build.store.parts("alarms", scope) for scope in scopes)
    has_news = build.changes(*build.turn.inputs) and build.query(f"FROM {name} LIMIT 1")
    return min(scope.start or BEGINNING for scope in scopes) if has_alarms or has_news else None


def renew_months(
    build: Build,
    name: str,
    source: str,
    summarise: "Callable[[ir.Table], ir.Table]",
    since: datetime,
    context: timedelta = timedelta(0),
) -> None:
    """Summarise `source` anew from the month of `since`, with a look `context` further back."""
    start = since.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    rows = build.table(source)
    build.stage("renewed", summarise(rows.filter(rows.ts >= start - context)))
    build.write(
        name,
        f"""FROM {name} WHERE month < {literal(start)}
            UNION ALL BY NAME FROM renewed WHERE month >= {literal(start)}""",
    )
