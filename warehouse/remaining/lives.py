"""Past hours of an asset type, each with the time that it then had left."""

import pyarrow as pa

from udfs.remaining.training import FOLDS
from warehouse.build import Build
from warehouse.features.update import vectors
from warehouse.quoting import literal

MAX_TAGS = 64
MAX_ASSETS = 200
"""Of those that have failed, and as many of those that have not."""
MAX_ROWS = 15_000
"""Of the hours that a defect followed within `max_hours`, and as many of the others."""
GRACE_HOURS = 24
"""A defect is often logged a little after the last reading, or after the repair that it caused."""


def types_by_defects(build: Build) -> list[tuple[str, int]]:
    """The asset types that had defects once their readings began, most first."""
    return build.query(
        """SELECT asset_type, count(*) AS n
           FROM defects JOIN internal.outlook_assets USING (asset_id)
           WHERE has_readings AND ts > first_ts AND ts <= build_as_of()
           GROUP BY asset_type ORDER BY n DESC, asset_type"""
    )


def stage_lives(build: Build, asset_type: str) -> list[tuple[str, float]]:
    """Stage `lived`, a weighted sample of hours in service. Returns its failures, in time order."""
    build.stage(
        "lived",
        f"""WITH fleet AS (
                SELECT asset_id, last_ts, last_ts + to_seconds(interval_seconds) AS watched_until,
                    asset_id IN (SELECT asset_id FROM defects WHERE ts <= build_as_of()) AS failed
                FROM internal.outlook_assets
                WHERE has_readings AND asset_type = {literal(asset_type)}
            ), chosen AS (
                SELECT *, greatest(count(*) OVER (PARTITION BY failed) / {MAX_ASSETS}, 1) AS assets
                FROM fleet
                QUALIFY row_number() OVER (PARTITION BY failed ORDER BY md5(asset_id))
                    <= {MAX_ASSETS}
            ), hours AS (
                SELECT DISTINCT asset_id, ts, last_ts, watched_until, assets
                FROM condition_features JOIN chosen USING (asset_id) WHERE ts <= last_ts
            ), followed AS (
                SELECT hours.asset_id, hours.ts, assets, defect.ts AS defect_at,
                    least(repair.ts, last_ts) AS lost_at,
                    coalesce(defect.ts <= least(repair.ts, watched_until)
                        + INTERVAL {GRACE_HOURS} HOUR, false) AS is_defect
                FROM hours
                ASOF LEFT JOIN (FROM defects WHERE ts <= build_as_of()) AS defect
                    ON hours.asset_id = defect.asset_id AND hours.ts < defect.ts
                ASOF LEFT JOIN (FROM repairs WHERE ts <= build_as_of()) AS repair
                    ON hours.asset_id = repair.asset_id AND hours.ts < repair.ts
            ), ended AS (
                SELECT asset_id, ts, assets, is_defect,
                    if(is_defect, defect_at, lost_at) AS ends_at,
                    (epoch(ends_at) - epoch(ts)) / 3600 AS hours,
                    is_defect AND hours <= {build.settings.condition.max_hours} AS is_near
                FROM followed WHERE ends_at > ts
            ), weighted AS (
                SELECT *,
                    greatest(count(*) OVER (PARTITION BY is_near) / {MAX_ROWS}, 1) AS one_in
                FROM ended
                QUALIFY hash(asset_id, ts, {build.settings.seed}) % 1000000 < 1000000 / one_in
            )
            SELECT weighted.*, assets * one_in AS weight, hours_since_defect, hours_since_renewal
            FROM weighted, internal.age_at(weighted.asset_id, weighted.ts, weighted.ts)
            WHERE NOT is_down""",
    )
    return build.query(
        "SELECT DISTINCT asset_id, epoch(ends_at) AS at FROM lived WHERE is_near ORDER BY 2, 1"
    )


def common_tags(build: Build) -> list[str]:
    rows = build.query(
        f"""SELECT tag FROM tag_limits SEMI JOIN lived USING (asset_id)
            GROUP BY tag ORDER BY count(*) DESC, min(role), tag LIMIT {MAX_TAGS}"""
    )
    return [tag for (tag,) in rows]


def fetch_lives(build: Build, tags: list[str], by_asset: bool) -> pa.Table:
    """`lived` with its features, dealt into folds by asset or else by life, failures evenly."""
    unit = "asset_id" if by_asset else "(asset_id, ends_at)"
    wanted = f"""(FROM condition_features SEMI JOIN lived USING (asset_id, ts)
                  WHERE tag IN ({", ".join(map(literal, tags))}))"""
    return build.fetch(
        f"""WITH marked AS (
                SELECT *, bool_or(is_near) OVER (PARTITION BY {unit}) AS has_failed FROM lived
            )
            SELECT epoch(ts) AS epoch, hours, is_defect, weight,
                dense_rank() OVER (ORDER BY has_failed, {unit}) % {FOLDS} AS fold,
                hours_since_defect, hours_since_renewal, features
            FROM marked JOIN ({vectors(wanted)}) USING (asset_id, ts) ORDER BY asset_id, ts"""
    )
