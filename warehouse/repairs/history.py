"""The visits, random times and manager's lessons that the recommender learns from."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from udfs.repairs.cases import Cases
from udfs.repairs.windows import Windows
from warehouse.build import Build

MAX_RANDOM_TIMES = 12_000
MAX_LESSONS = 2000
_DAY = 86_400


@dataclass(frozen=True)
class History:
    visits: Cases
    random_times: Cases
    lessons: Cases
    given_at: np.ndarray
    """Per lesson."""
    horizon_hours: float


def stage_visits(build: Build) -> int:
    """Stage the unplanned visits to assets with an alarm log, and count them.

    Work orders within `maintenance_hours` of the one before are one visit.
    """
    stay = build.settings.alarms.maintenance_hours * 3600
    build.query(
        f"""CREATE OR REPLACE TEMP TABLE visits AS
            WITH orders AS (
                SELECT asset_id, epoch_us(ts) / 1e6 AS seconds, action,
                    seconds - lag(seconds) OVER (PARTITION BY asset_id ORDER BY ts) AS gap
                FROM repair_actions JOIN internal.alarm_assets USING (asset_id)
                WHERE NOT is_planned AND ts > first_at
            ), numbered AS (
                SELECT *, count(*) FILTER (gap > {stay})
                    OVER (PARTITION BY asset_id ORDER BY seconds) AS visit
                FROM orders
            )
            SELECT asset_id, min(seconds) AS seconds, list(DISTINCT action) AS actions
            FROM numbered GROUP BY asset_id, visit
            HAVING min(seconds) < (SELECT epoch(max(ts)) FROM internal.alarm_events)
                + {build.settings.repairs.horizon_days * _DAY}"""
    )
    return int(build.value("SELECT count(*) FROM visits"))


def read_history(build: Build) -> History:
    """Call `stage_visits` first."""
    settings = build.settings.repairs
    # Where crews come every few days, a long horizon would leave no quiet time to learn from.
    horizon = build.value(
        f"""SELECT least({settings.horizon_days * _DAY}, median(gap) / 3)::DOUBLE FROM (
                SELECT seconds - lag(seconds) OVER (PARTITION BY asset_id ORDER BY seconds) AS gap
                FROM visits)"""
    )
    # A large fleet's newest visits span a few days, too few to split by time, so a year is sampled.
    newest = f"""FROM visits
        QUALIFY row_number() OVER (ORDER BY seconds DESC, asset_id) <= {settings.max_visits}
            OR seconds > max(seconds) OVER () - {365 * _DAY}
        ORDER BY md5(asset_id || ' ' || seconds) LIMIT {settings.max_visits}"""
    build.stage("random_times", _random_times(build, newest, horizon))
    rows = build.fetch(
        f"""WITH asks AS (
                SELECT 'visit' AS role, asset_id, seconds - 0.001 AS seconds, actions
                FROM ({newest})
                UNION ALL BY NAME
                SELECT 'random' AS role, drawn.asset_id, drawn.seconds,
                    if(visits.seconds - drawn.seconds <= {horizon}, actions, []) AS actions
                FROM random_times AS drawn ASOF LEFT JOIN visits
                    ON visits.asset_id = drawn.asset_id AND visits.seconds > drawn.seconds
                UNION ALL BY NAME (
                    SELECT 'lesson' AS role, asset_id, epoch_us(as_of) / 1e6 AS seconds,
                        list(action) AS actions, epoch(max(given_at)) AS given_at
                    FROM internal.repair_lessons GROUP BY asset_id, as_of
                    ORDER BY as_of DESC, asset_id LIMIT {MAX_LESSONS}
                )
            )
            SELECT asks.*, asset_type, alarms
            FROM asks JOIN internal.alarm_assets USING (asset_id),
                internal.open_alarms(asks.asset_id, to_timestamp(asks.seconds))
            ORDER BY role, seconds, asset_id"""
    )
    column = {name: rows[name].combine_chunks() for name in rows.column_names}
    done = column["actions"].flatten().to_numpy(zero_copy_only=False)
    actions, places = np.unique(done.astype(str), return_inverse=True)
    matrix = np.zeros((len(rows), len(actions)), bool)
    matrix[column["actions"].value_parent_indices(), places] = True
    cases = Cases(
        Windows.from_arrow(column["seconds"], column["asset_type"], column["alarms"]),
        np.array(column["asset_id"].to_pylist(), str),
        matrix,
        actions.tolist(),
    )
    role = column["role"].to_numpy(zero_copy_only=False)
    return History(
        visits=cases.take(role == "visit"),
        random_times=cases.take(role == "random"),
        lessons=cases.take(role == "lesson"),
        given_at=column["given_at"].to_numpy(zero_copy_only=False)[role == "lesson"],
        horizon_hours=horizon / 3600,
    )


def _random_times(build: Build, visits: str, horizon: float) -> pa.Table:
    """Times spread evenly over the assets' service, where the repair log can say what followed."""
    spans = build.fetch(
        f"""WITH logged AS (
                SELECT asset_type, min(seconds) AS first, max(seconds) AS last
                FROM ({visits}) JOIN internal.alarm_assets USING (asset_id) GROUP BY asset_type
            )
            SELECT asset_id, greatest(epoch(first_at), first - {horizon}) AS start,
                least(epoch(retired_on), last, epoch(build_as_of()) - {horizon}) - start AS length
            FROM internal.alarm_assets AS owned
            JOIN logged ON logged.asset_type IS NOT DISTINCT FROM owned.asset_type
            WHERE length > 0 ORDER BY asset_id"""
    )
    start, length = spans["start"].to_numpy(), spans["length"].to_numpy()
    count = int(min(MAX_RANDOM_TIMES, 4 * length.sum() / _DAY))
    rng = np.random.default_rng(build.settings.seed)
    drawn = (np.arange(count) + rng.random(count)) * length.sum() / max(count, 1)
    asset = np.searchsorted(np.cumsum(length), drawn)
    seconds = start[asset] + np.cumsum(length)[asset] - drawn
    return pa.table({"asset_id": spans["asset_id"].take(asset), "seconds": seconds.round()})
