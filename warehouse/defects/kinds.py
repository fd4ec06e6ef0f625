"""Sorting the assets that have readings into kinds."""

from collections import defaultdict
from collections.abc import Sequence

from udfs.defects.kinds import Kind, match
from warehouse.build import Build


def signatures(build: Build) -> dict[Kind, list[str]]:
    """The assets by their type and exact tags. Those in the register, and the many, come first."""
    rows = build.query(
        """WITH sensed AS (
               SELECT asset_id, list(tag ORDER BY tag) AS tags FROM tag_limits GROUP BY asset_id
           )
           SELECT assets.asset_type, sensed.tags, list(asset_id) AS ids
           FROM sensed LEFT JOIN assets USING (asset_id)
           GROUP BY assets.asset_type, sensed.tags
           ORDER BY assets.asset_type NULLS LAST, len(ids) DESC, sensed.tags"""
    )
    return {Kind(asset_type, frozenset(tags)): ids for asset_type, tags, ids in rows}


def members(assets: dict[Kind, list[str]], known: Sequence[Kind]) -> dict[int, list[str]]:
    """The assets of each known kind, by its position."""
    found: dict[int, list[str]] = defaultdict(list)
    for kind, ids in assets.items():
        if (number := match(kind, known)) is not None:
            found[number] += ids
    return {number: sorted(found[number]) for number in sorted(found)}
