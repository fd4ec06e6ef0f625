"""Which rows a change makes stale, and which rows must be read to compute them again.

`reach` is a query with a row for each `asset_id`, or each `asset_id` and `tag`: its
`interval_seconds`, and the `reach_seconds` that its rows look back and a change is felt ahead.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import ibis.expr.types as ir

from warehouse.build import Build
from warehouse.index.grid import epoch_us
from warehouse.storage import series
from warehouse.storage.scope import EPOCH, TICK, Scope, merge


def changed_rows(
    build: Build, source: str, target: str, changes: Iterable[Scope], reach: str, files: int = 1
) -> Iterator[tuple[Scope, ir.Table]]:
    """Each scope of `target` to replace, with the rows of `source` that it takes.

    These may include other assets' rows: the transforms' joins drop them. A scope takes about
    as many rows as so many full `files` of `source` have.
    """
    if not build.store.parts(source) and not build.store.parts(target):
        return
    stale = merge(_stale(build, scope, reach) for scope in changes)
    for scope in _slices(build, source, stale, files):
        period = replace(surroundings(build, scope, reach), asset_ids=None)
        rows = period.filter(build.table(source))
        if scope.start is not None:
            # One slow tag must not make every fast one be worked through for as far back.
            reaches = build.stage("reaches", f"SELECT * EXCLUDE interval_seconds FROM ({reach})")
            joined = rows.join(reaches, [name for name in reaches.columns if name in rows.columns])
            since = (scope.start - EPOCH) // TICK - joined.reach_seconds * 1_000_000
            rows = joined.filter(epoch_us(joined.ts) >= since).select(*rows.columns)
        yield scope, rows


def surroundings(build: Build, scope: Scope, reach: str) -> Scope:
    """The scope with what its rows look back on, and the rest of its last interval."""
    back, intervals = _longest(build, scope, reach)
    return scope.widen(back, max(intervals, default=TICK))


def _slices(build: Build, source: str, scopes: Iterable[Scope], files: int) -> Iterator[Scope]:
    for scope in scopes:
        rows = sum(part.row_count for part in build.store.parts(source, scope))
        pieces = (
            list(build.store.slices(source, [scope]))
            if rows > files * series.PART_ROWS
            else [scope]
        )
        for first in range(0, len(pieces), files):
            yield replace(pieces[first], end=pieces[first : first + files][-1].end)


def _stale(build: Build, change: Scope, reach: str) -> Scope:
    ahead, intervals = _longest(build, change, reach)
    if start := change.start:
        # A new reading moves the time of its interval's row, which may lie before it.
        starts = (_interval_start(start, interval) for interval in intervals)
        change = replace(change, start=min(starts, default=start))
    return change.widen(after=ahead + max(intervals, default=TICK))


def _longest(build: Build, scope: Scope, reach: str) -> tuple[timedelta, list[timedelta]]:
    """The longest reach among the scope's assets, and their intervals."""
    [(seconds, intervals)] = build.query(
        f"""SELECT max(reach_seconds), list(DISTINCT interval_seconds) FROM ({reach})
            WHERE {Scope(scope.asset_ids).condition()}"""
    )
    return timedelta(seconds=seconds or 0), [timedelta(seconds=s) for s in intervals or ()]


def _interval_start(time: datetime, interval: timedelta) -> datetime:
    return time - (time - TICK - EPOCH) % interval
