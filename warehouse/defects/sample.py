"""The hours that one kind of asset is learned from: all of a small fleet, a sample of a large one.

Hours are drawn in unbroken blocks, so that warnings can still be counted as episodes.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from udfs.defects.events import LONGEST_LEADS
from udfs.defects.examples import HOUR, Defects, Hours
from udfs.defects.model import count_tags, flatten
from udfs.features import cube, tags_in
from warehouse.build import Build
from warehouse.features.update import vectors
from warehouse.quoting import literal
from warehouse.schema.defects import UNTYPED

MOST_CELLS = 3_000_000
"""Hours times tags in a sample."""
_FEWEST_ROWS, _MOST_ROWS = 30_000, 200_000
_FEWEST_OF_A_TYPE = 10
_LEADS = np.array([6, 12, 24, 48, 72]) * HOUR


@dataclass(frozen=True)
class Sample:
    asset_ids: list[str]
    """`asset` in `hours` and `defects` is a position in this."""
    hours: Hours
    defects: Defects
    lead: int
    tags: list[str | None]
    fewest_tags: int
    features: pa.ChunkedArray
    inputs: np.ndarray


def draw(build: Build, asset_ids: list[str], n_tags: int) -> Sample | None:
    """None if no defect falls within these assets' readings."""
    spans = _spans(build, asset_ids)
    defects = _defects(build)
    is_inside = defects.ts > spans["first_ts"][defects.asset]
    if not is_inside.any():
        return None
    step = max(HOUR, int(np.median(spans["interval_seconds"])))
    visits = np.unique(np.stack([defects.asset, defects.ts])[:, is_inside], axis=1).shape[1]
    lead = _lead(build.settings.condition.lead_hours, spans["seconds"].sum() / visits, step)
    # With no end on record, the asset is taken to be unwell for as long after as before.
    ended_at = np.where(defects.ended_at > defects.ts, defects.ended_at, defects.ts + lead)
    is_inside &= defects.ts - lead <= spans["last_ts"][defects.asset]
    defects = replace(defects, ended_at=ended_at, weight=is_inside.astype(float))

    length = LONGEST_LEADS * lead
    most_rows = np.clip(MOST_CELLS / n_tags, _FEWEST_ROWS, _MOST_ROWS)
    blocks, defects = choose_blocks(spans, defects, length, most_rows * step, build.settings.seed)
    build.stage("defect_blocks", blocks)
    rows = _fetch(build, "condition_features", length)
    if not len(rows):
        return None
    tags = tags_in(rows["features"])
    cells = cube(rows["features"], tags)
    fewest_tags = max(1, int(np.ceil(np.median(count_tags(cells)) / 2)))
    is_kept = count_tags(cells) >= fewest_tags
    rows = rows.filter(is_kept)
    asset, ts, weight = (rows[name].to_numpy() for name in ("asset", "ts", "weight"))
    hours = Hours(asset, ts, weight, spans["last_ts"][asset], step)
    inputs = flatten(cells[is_kept])
    return Sample(asset_ids, hours, defects, lead, tags, fewest_tags, rows["features"], inputs)


def limits_learned_until(build: Build) -> float:
    """The last time that the index learned from, among the assets of the sample last drawn."""
    return build.value(
        """SELECT coalesce(epoch(max(learned_until)), '-inf')
           FROM tag_limits SEMI JOIN defect_assets USING (asset_id)"""
    )


def inputs_learned_before(build: Build, sample: Sample, cutoff: float) -> np.ndarray:
    """The inputs of the sample last drawn, had the index learned nothing after `cutoff`."""
    from warehouse.features.transform import hourly, with_trends
    from warehouse.index.backtest import health_learned_before

    ids = [sample.asset_ids[asset] for asset in np.unique(sample.hours.asset)]
    tags, health = health_learned_before(build, datetime.fromtimestamp(cutoff, UTC), ids)
    features = with_trends(hourly(*tags, health, build.settings.condition.tolerance))
    rows = _fetch(build, f"({build.to_sql(features)})", LONGEST_LEADS * sample.lead)
    hours = sample.hours
    wanted = pa.table({"asset": hours.asset, "ts": hours.ts, "row": np.arange(len(hours.ts))})
    found = rows.select(["asset", "ts"]).append_column("found", [np.arange(len(rows))])
    pairs = wanted.join(found, ["asset", "ts"], join_type="inner")
    inputs = np.full_like(sample.inputs, np.nan)
    inputs[pairs["row"]] = flatten(cube(rows["features"], sample.tags))[pairs["found"]]
    return inputs


def choose_blocks(
    spans: dict[str, np.ndarray], defects: Defects, length: int, most_seconds: float, seed: int
) -> tuple[pa.Table, Defects]:
    """Blocks of about `most_seconds` in all, half of them before defects, with their weights.

    A weight is one over the chance of being drawn, so weighted sums are those of the whole fleet.
    """
    first, last = spans["first_ts"] // length, (spans["last_ts"] + HOUR) // length
    counts = last - first + 1
    offsets = np.cumsum(counts) - counts - first
    asset = np.repeat(np.arange(len(counts)), counts)
    block = np.arange(len(asset)) - offsets[asset]
    weight = np.ones(len(asset))
    if spans["seconds"].sum() > most_seconds:
        random = np.random.default_rng(seed)
        is_inside = defects.weight > 0
        _, type_of = np.unique(defects.type, return_inverse=True)
        of_type = np.bincount(type_of, is_inside)
        quota = max(_FEWEST_OF_A_TYPE, most_seconds / (4 * length) / len(of_type))
        chance = is_inside * quota / np.maximum(quota, of_type[type_of])
        is_drawn = random.random(len(chance)) < chance
        missed = np.full(len(asset), 1 - most_seconds / 2 / spans["seconds"].sum())
        is_kept = random.random(len(asset)) > missed
        for back in (0, 1):
            near = defects.ts // length - back
            exists = (near >= first[defects.asset]) & (near <= last[defects.asset])
            place = offsets[defects.asset] + near
            np.multiply.at(missed, place[exists], 1 - chance[exists])
            is_kept[place[exists & is_drawn]] = True
        weight = is_kept / (1 - missed)
        defects = replace(defects, weight=is_drawn / np.where(is_drawn, chance, 1))
    blocks = pa.table({"asset_id": spans["asset_id"][asset], "asset": asset, "block": block})
    return blocks.append_column("weight", [weight]).filter(weight > 0), defects


def _lead(hours: float | None, seconds_between_defects: float, step: int) -> int:
    """Unless it is set, short enough that most hours in service come before no defect."""
    if hours is not None:
        return round(hours * HOUR)
    return int(max(_LEADS[0], 4 * step, *_LEADS[seconds_between_defects >= 8 * _LEADS]))


def _spans(build: Build, asset_ids: list[str]) -> dict[str, np.ndarray]:
    listed = pa.table({"asset_id": asset_ids, "asset": np.arange(len(asset_ids))})
    build.stage(
        "defect_assets",
        f"""WITH spans AS (
                SELECT asset_id, min(ts) AS first_ts, max(ts) AS last_ts, count(*) AS n
                FROM asset_health WHERE ts <= build_as_of() GROUP BY asset_id
            )
            SELECT asset_id, asset, interval_seconds,
                coalesce(floor(epoch(first_ts)), 0)::BIGINT AS first_ts,
                coalesce(floor(epoch(last_ts)), 0)::BIGINT AS last_ts,
                coalesce(n * interval_seconds, 0) AS seconds
            FROM ({build.to_sql(listed)})
            JOIN asset_intervals USING (asset_id)
            LEFT JOIN spans USING (asset_id)""",
    )
    spans = build.fetch("FROM defect_assets ORDER BY asset")
    return {name: spans[name].to_numpy() for name in spans.column_names}


def _defects(build: Build) -> Defects:
    rows = build.fetch(
        f"""SELECT asset, floor(epoch(ts))::BIGINT AS ts,
                floor(epoch(coalesce(ended_at, ts)))::BIGINT AS ended_at,
                coalesce(defect_type, {literal(UNTYPED)}) AS type, 1.0::DOUBLE AS weight
            FROM defects JOIN defect_assets USING (asset_id)
            WHERE defects.ts <= build_as_of() ORDER BY ALL"""
    )
    return Defects(*(column.to_numpy() for column in rows.columns))


def _fetch(build: Build, features: str, length: int) -> pa.Table:
    in_block = f"""blocks.asset_id = hours.asset_id
                   AND blocks.block = floor(epoch(hours.ts) / {length})"""
    sampled = f"""(FROM {features} AS hours SEMI JOIN defect_blocks AS blocks ON {in_block}
                   WHERE ts <= build_as_of())"""
    return build.fetch(
        f"""SELECT blocks.asset, epoch(hours.ts)::BIGINT AS ts, blocks.weight, hours.features
            FROM ({vectors(sampled)}) AS hours JOIN defect_blocks AS blocks ON {in_block}
            ORDER BY blocks.asset, hours.ts"""
    )
