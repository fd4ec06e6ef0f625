"""The time that a build takes for "now"."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from warehouse.errors import UserError
from warehouse.quoting import literal

if TYPE_CHECKING:
    from warehouse.build import Build


def newest_timestamp(build: "Build") -> datetime:
    """The newest time in the data, or today where it has none.

    Times in the real future count only if there is nothing else: a scheduled job or a mistyped
    year must not make the whole fleet look stale.
    """
    present = build.started_at + timedelta(days=1)
    times = [
        "SELECT ts FROM repairs",
        "SELECT ts FROM defects",
        "SELECT commissioned_on FROM assets",
    ]
    for name in ("readings", "alarms"):
        parts = build.store.parts(name)
        ahead = [part for part in parts if part.last_ts > present]
        times.append(f"SELECT ts FROM ({build.store.read(name, ahead)})")
        if ends := [part.last_ts for part in parts if part.last_ts <= present]:
            times.append(f"SELECT {literal(max(ends))}")
    newest = build.value(
        f"""SELECT coalesce(max(ts) FILTER (ts <= {literal(present)}), max(ts))
            FROM ({" UNION ALL ".join(times)})"""
    )
    return newest or build.started_at.replace(hour=0, minute=0, second=0, microsecond=0)


def parse_time(text: str, timezone: str | None) -> datetime:
    """An ISO time that a user typed; without an offset it is in the plant's zone."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise UserError(f'"{text}" is not a time like 2024-06-30 or 2024-06-30T14:00.') from None
    return (time if time.tzinfo else time.replace(tzinfo=ZoneInfo(timezone or "UTC"))).astimezone(
        UTC
    )
