"""Merging small files, so that years of hourly updates read like one load."""

from collections import defaultdict
from collections.abc import Iterator
from math import log

from warehouse.storage import series
from warehouse.storage.series import Part, Store

FAN_IN = 8
"""This many files of like size become one, so a row is rewritten only a few times in its life."""
_TINY_ROWS = 4096


def compact(store: Store, name: str) -> None:
    while group := next(_mergeable(store.parts(name)), None):
        store.swap(name, group, store.write(name, store.read(name, group)))


def _mergeable(parts: list[Part]) -> Iterator[list[Part]]:
    tiers: dict[int, list[Part]] = defaultdict(list)
    for part in parts:
        if part.row_count <= series.PART_ROWS // 2:
            tiers[int(log(max(part.row_count / _TINY_ROWS, 1), FAN_IN))].append(part)
    for tier in tiers.values():
        if len(tier) >= FAN_IN:
            group: list[Part] = []
            room = series.PART_ROWS
            for part in tier:
                room -= part.row_count
                if room >= 0:
                    group.append(part)
            yield group
