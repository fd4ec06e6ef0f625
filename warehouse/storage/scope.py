"""The part of a table that an update touches: some assets over one period."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from warehouse.quoting import identifier, literal

if TYPE_CHECKING:
    import ibis.expr.types as ir

MAX_LISTED_ASSETS = 1000
"""Past this many, a scope takes all assets: the list would cost more than it saves."""
TICK = timedelta(microseconds=1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Scope:
    """`start` is included and `end` is not. None leaves a side open."""

    asset_ids: frozenset[str] | None = None
    start: datetime | None = None
    end: datetime | None = None

    def widen(self, before: timedelta = timedelta(0), after: timedelta = timedelta(0)) -> "Scope":
        return replace(
            self, start=self.start and self.start - before, end=self.end and self.end + after
        )

    def align(self, interval: timedelta) -> "Scope":
        """Grown to whole intervals, counted from the Unix epoch."""
        return replace(
            self,
            start=self.start and self.start - (self.start - EPOCH) % interval,
            end=self.end and self.end + (EPOCH - self.end) % interval,
        )

    def filter(self, table: "ir.Table", time: str = "ts") -> "ir.Table":
        if self.asset_ids is not None:
            table = table.filter(table.asset_id.isin(sorted(self.asset_ids)))
        if self.start is not None:
            table = table.filter(table[time] >= self.start)
        if self.end is not None:
            table = table.filter(table[time] < self.end)
        return table

    def condition(self, time: str = "ts") -> str:
        """The same filter as SQL."""
        terms = ["true"]
        if self.asset_ids is not None:
            listed = ", ".join(map(literal, sorted(self.asset_ids)))
            terms.append(f"asset_id IN ({listed})" if listed else "false")
        if self.start is not None:
            terms.append(f"{identifier(time)} >= {literal(self.start)}")
        if self.end is not None:
            terms.append(f"{identifier(time)} < {literal(self.end)}")
        return " AND ".join(terms)


EVERYTHING = Scope()


def merge(scopes: Iterable[Scope]) -> list[Scope]:
    """Scopes that cover the same rows and do not overlap, in time order."""
    given = set(scopes)
    edges = sorted({edge for s in given for edge in (s.start or _EARLIEST, s.end or _LATEST)})
    merged: list[Scope] = []
    for start, end in itertools.pairwise(edges):
        covering = [
            s.asset_ids for s in given if (s.start or _EARLIEST) <= start < (s.end or _LATEST)
        ]
        if not covering:
            continue
        listed = frozenset().union(*(ids for ids in covering if ids is not None))
        assets = None if None in covering or len(listed) > MAX_LISTED_ASSETS else listed
        piece = Scope(
            assets, None if start == _EARLIEST else start, None if end == _LATEST else end
        )
        if merged and merged[-1].end == start and _alike(merged[-1].asset_ids, assets, merged):
            piece = Scope(_union(merged[-1].asset_ids, assets), merged.pop().start, piece.end)
        merged.append(piece)
    return merged


def _alike(one: frozenset[str] | None, other: frozenset[str] | None, merged: list[Scope]) -> bool:
    # Each scope costs a query and a file, so after a few, neighbours are joined regardless.
    return one == other or len(merged) >= 4


def _union(one: frozenset[str] | None, other: frozenset[str] | None) -> frozenset[str] | None:
    return None if one is None or other is None else one | other
