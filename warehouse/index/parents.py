"""The roll-up from assets to the assets that they are part of, along `parent_id`."""

import ibis
import ibis.expr.types as ir
from ibis import _

from warehouse.build import Build
from warehouse.index import grid, tci


def update_members(build: Build) -> None:
    """List the children of every ancestor of an asset that has readings."""
    build.stage(
        "asset_ancestry",
        """WITH RECURSIVE links AS (
               SELECT asset_id, parent_id FROM assets WHERE parent_id <> asset_id
           ), climb AS (
               SELECT asset_id, NULL::VARCHAR AS member_id, []::VARCHAR[] AS below,
                      min(first_ts) AS first_ts
               FROM internal.tag_rules WHERE role = 'condition' AND weight > 0 GROUP BY asset_id
               UNION ALL
               SELECT parent_id, asset_id, list_append(below, asset_id), first_ts
               FROM climb JOIN links USING (asset_id) WHERE NOT list_contains(below, asset_id)
           )
           SELECT *, list_contains(below, asset_id) AS is_loop FROM climb""",
    )
    # Each asset of a loop is its own ancestor, but a climb stops at the first that it meets again.
    build.stage(
        "looped_assets",
        """SELECT DISTINCT unnest(below[list_position(below, asset_id):]) AS asset_id
           FROM asset_ancestry WHERE is_loop""",
    )
    if looped := build.query("FROM looped_assets ORDER BY asset_id LIMIT 5"):
        names = ", ".join(name for (name,) in looped)
        build.note(f"parent_id runs in a circle, so nothing rolls up into: {names}.")
    build.write(
        "internal.members",
        """SELECT asset_id, coalesce(member_id, asset_id) AS member_id, min(first_ts) AS first_ts,
                  max(max(len(below))) OVER (PARTITION BY asset_id) AS height
           FROM asset_ancestry ANTI JOIN looped_assets USING (asset_id)
           GROUP BY asset_id, member_id QUALIFY height > 0""",
    )


def update_intervals(build: Build) -> None:
    """A parent without readings of its own takes the middle interval of its children."""
    build.stage(
        "known_intervals",
        """SELECT asset_id, min(interval_seconds) AS interval_seconds,
                  min(hold_steps * interval_seconds) AS hold_seconds, true AS has_readings
           FROM internal.signals GROUP BY asset_id""",
    )
    for height in range(1, tallest(build) + 1):
        build.query(
            """INSERT INTO known_intervals
               SELECT members.asset_id, quantile_disc(interval_seconds, 0.5), min(hold_seconds),
                      false
               FROM internal.members JOIN known_intervals AS child ON child.asset_id = member_id
               WHERE height = ? AND members.asset_id NOT IN (SELECT asset_id FROM known_intervals)
               GROUP BY members.asset_id""",
            [height],
        )
    stale = build.settings.condition.stale_hours * 3600
    build.write(
        "asset_intervals",
        f"SELECT *, greatest(hold_seconds, {stale}) AS stale_seconds FROM known_intervals",
    )


def tallest(build: Build) -> int:
    return int(build.value("SELECT coalesce(max(height), 0) FROM internal.members"))


def parent_health(health: ir.Table, members: ir.Table) -> ir.Table:
    """The rows of the members' parents, from the members' rows in `health`.

    Members weigh the same, and each counts with its worst row of the parent's interval. `members`
    also has an `asset_no` for the parent, a `signal_no`, `interval_seconds` and `hold_steps`.
    """
    rows = health.rename(member_id="asset_id").join(members, "member_id")
    rows = rows.mutate(step=grid.step_of(rows))
    cell = {"group_by": ["signal_no", "step"]}
    rows = rows.mutate(
        place=ibis.row_number().over(**cell, order_by=[_.tci.asc(nulls_first=False), _.ts]),
        last_ts=_.ts.max().over(**cell),
    )
    cells = rows.filter(_.place == 0).mutate(ts=_.last_ts).drop("place", "last_ts")
    steps = grid.steps_of(cells)
    cells = cells.union(grid.hold(cells, steps)).drop("ts").join(steps, ["asset_no", "step"])
    cells = cells.mutate(
        weight=_.tci.notnull().ifelse(1.0, ibis.null()),
        worst=tci.ranked(cells.tci, cells.signal_no),
    )
    groups = cells.group_by("asset_id", "ts").aggregate(
        **tci.combine(cells), known_weight=_.coverage.sum(), is_alert=_.is_alert.any()
    )
    groups = tci.with_coverage(groups, members.mutate(weight=1.0), "asset_id")
    names = cells.select(
        "asset_id", "ts", "worst", "worst_tag", "worst_component", "worst_asset_id"
    )
    return groups.left_join(names, ["asset_id", "ts", "worst"]).select(*health.columns)
