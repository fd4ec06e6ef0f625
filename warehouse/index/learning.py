"""Learning baselines: a tag's nominal value, its expected value in context, and its limits."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from ibis import _

from warehouse.build import Build
from warehouse.index import fitting, grid, history, levels, updating
from warehouse.index.fitting import MIN_HISTORY, Floats
from warehouse.schema.index_internal import BASELINES
from warehouse.storage import catalog
from warehouse.storage.series import PART_ROWS, Rows

Baseline = dict[str, Any]
"""A row of `internal.baselines` in the making, beside what `pending` says of its tag."""

SHORT_HISTORY = 500
"""Of a longer history, a first fit takes the first half: a fault is likelier in the second."""
SETTLED_AT_ONCE, SETTLED_LATER, SETTLED_SPAN = 100, 300, timedelta(days=7)
"""The intervals, or else the time, from which a baseline is no longer provisional."""


def learn(build: Build, pending: str, cutoff: datetime) -> str:
    """Learn what the query `pending` lists, and return the name of a table of the baselines.

    It gives each tag's own limits, `recipe`, `is_smoothed`, the time `until` which to learn,
    whether it `takes_all` of that history, `is_fixed` already, or `is_at_once` with the rest of
    the fleet. Defects after `cutoff` are not known.
    """
    build.stage("learned", catalog.no_rows(BASELINES.columns))
    build.stage("pending", pending)
    if not build.value("SELECT count(*) FROM pending"):
        return "learned"
    signals = build.stage(
        "sampled_signals",
        f"""SELECT {updating.NUMBERS}, signals.*, cutoff, is_context
            FROM internal.signals
            JOIN (SELECT asset_id, max(until) AS cutoff FROM pending GROUP BY ALL) USING (asset_id)
            JOIN (SELECT asset_id, tag, role IS NOT DISTINCT FROM 'context' AS is_context
                  FROM internal.tag_settings) USING (asset_id, tag)
            WHERE is_context OR (asset_id, tag) IN (SELECT (asset_id, tag) FROM pending)""",
    )
    build.stage("strides", history.strides(build.table("readings"), signals))
    batches = f"""SELECT asset_no, stride, (sum(size) OVER (ORDER BY asset_no))::BIGINT
                         // {PART_ROWS} AS batch FROM strides"""
    for (batch,) in build.query(f"SELECT DISTINCT batch FROM ({batches}) ORDER BY batch"):
        build.stage(
            "batch",
            f"FROM sampled_signals JOIN ({batches}) USING (asset_no) WHERE batch = {batch}",
        )
        _learn_batch(build, cutoff)
    return "learned"


def _learn_batch(build: Build, cutoff: datetime) -> None:
    settings, signals = build.settings.condition, build.table("batch")
    values = grid.line_up(history.sample(build.table("readings"), signals), signals)
    defects = build.table("defects").filter(_.ts <= cutoff)
    healthy = build.stage(
        "healthy", history.away_from_defects(values, defects, signals, settings.defect_margin_days)
    )
    context = levels.with_lagged(healthy.semi_join(signals.filter(_.is_context), "signal_no"))
    contexts = _frame(build, context.join(signals.select("signal_no", "tag"), "signal_no"))
    by_asset = contexts.partition_by("asset_no", as_dict=True)
    tags = _frame(build, "FROM pending JOIN batch USING (asset_id, tag)")
    wanted = {tag["signal_no"]: tag for tag in tags.iter_rows(named=True)}
    fitted, smoothed = [], {}
    for number, rows in _signals(build, "FROM healthy WHERE state = 'measured'"):
        if number in wanted:
            tag = wanted[number]
            around = by_asset.get((tag["asset_no"],), contexts.clear())
            if baseline := _fit(tag, rows, around, settings.limit_sigmas):
                fitted.append(baseline)
                smoothed |= {number: baseline} if baseline["is_smoothed"] else {}
    if smoothed:
        # Their limits come from the levels as the index will compute them.
        build.stage("smoothed", _as_table(build, list(smoothed.values())))
        judged = updating.with_levels(build, healthy, "batch", "smoothed")
        for number, rows in _signals(build, judged.filter(_.state == "measured")):
            if baseline := smoothed.get(number, {}):
                level = rows.filter(pl.col("ts") <= baseline["learned_until"])["level"].to_numpy()
                baseline["limit_low"], baseline["limit_high"] = _around(
                    baseline["nominal"], level, settings.limit_sigmas, baseline["floor"] / 3
                )
    build.query(f"INSERT INTO learned {build.to_sql(_as_table(build, fitted))}")


def _fit(tag: Baseline, rows: pl.DataFrame, context: pl.DataFrame, sigmas: float) -> Baseline:
    """Nothing, if the tag has too little history."""
    rows = rows.filter(pl.col("ts") <= tag["until"])
    low, high = tag["limit_low"], tag["limit_high"]
    is_given = low is not None or high is not None
    if len(rows) < (1 if is_given else MIN_HISTORY):
        return {}
    is_settled = len(rows) >= (SETTLED_AT_ONCE if tag["is_at_once"] else SETTLED_LATER) or (
        len(rows) >= MIN_HISTORY and rows["ts"][-1] - rows["ts"][0] >= SETTLED_SPAN
    )
    names, rows, now, recent = _beside_context(rows, context)
    n = len(rows) if tag["takes_all"] else _healthy_length(rows["value"], now, recent, sigmas)
    rows, now, recent = rows[:n], now[:n], recent[:n]
    values = rows["value"].to_numpy()
    kind = fitting.kind_of(values)
    inside = values[(values > (-np.inf if low is None else low))]
    inside = inside[(inside < (np.inf if high is None else high))]
    nominal = float(np.median(inside if len(inside) else values))
    baseline = tag | {
        "learned_from": rows["ts"][0],
        # An idle tag is looked at by every build; its row must not change while it stays idle.
        "learned_until": rows["ts"][0 if kind == "idle" else -1],
        "is_provisional": not (is_settled or tag["is_fixed"]) or (kind == "idle" and not is_given),
        "kind": kind,
        "nominal": nominal,
        "limit_low": None,
        "limit_high": None,
        "is_smoothed": tag["is_smoothed"] and kind == "analog",
    }
    if kind not in ("analog", "constant"):
        return baseline
    model = fitting.fit_context(values, now, recent) if kind == "analog" else None
    left = fitting.residuals(model, values, now, recent)
    floor = fitting.least_span(values)
    limits = _around(nominal, left + nominal if model else values, sigmas, floor)
    if model:
        blind = np.ptp(limits) / np.ptp(fitting.limits(values, sigmas, floor))
        baseline |= {"intercept": model.intercept, "blind_scale": min(blind, 1.0)}
        baseline["terms"] = _terms(model, names)
    if not is_given:
        baseline |= {"limit_low": limits[0], "limit_high": limits[1], "floor": floor}
    return baseline


def _healthy_length(series: pl.Series, now: Floats, recent: Floats, sigmas: float) -> int:
    """How much of the start of a history to take, when nobody has vouched for all of it."""
    values = series.to_numpy()
    n = min(len(values), max(SHORT_HISTORY, len(values) // 2))
    if n >= 2 * MIN_HISTORY and fitting.ends_degraded(values[:n], now[:n], recent[:n], sigmas):
        n //= 2
    # A machine that stood still at first says nothing of how it runs.
    return len(values) if fitting.kind_of(values[:n]) == "idle" else n


def _around(nominal: float, level: Floats, sigmas: float, floor: float) -> tuple[float, float]:
    low, high = fitting.limits(level, sigmas, floor)
    return min(low, nominal - floor), max(high, nominal + floor)


def _beside_context(
    rows: pl.DataFrame, context: pl.DataFrame
) -> tuple[list[str], pl.DataFrame, Floats, Floats]:
    """The context tags that cover most of the rows, the rows that they all cover, and their
    values and recent means there."""
    names: list[str] = []
    enough = 0.8 * len(rows)
    for (name,), values in sorted(context.partition_by("tag", as_dict=True).items()):
        columns = {"value": f"now_{len(names)}", "recent": f"recent_{len(names)}"}
        beside = values.select("step", *columns).rename(columns)
        joined = rows.join(beside, on="step", maintain_order="left")
        if len(joined) >= enough:
            names, rows = [*names, str(name)], joined
    now, recent = (
        rows.select(f"^{prefix}_.*$").to_numpy().reshape(len(rows), len(names))
        for prefix in ("now", "recent")
    )
    return names, rows, now, recent


def _terms(model: fitting.ContextModel, names: list[str]) -> list[dict[str, Any]]:
    fields = ("context_tag", "center", "lowest", "highest", "linear", "square", "lagged")
    columns = (names, model.center, model.lowest, model.highest, *model.coefficients.reshape(3, -1))
    return [dict(zip(fields, term, strict=True)) for term in zip(*columns, strict=True)]


def _frame(build: Build, rows: Rows) -> pl.DataFrame:
    return pl.DataFrame(build.fetch(rows))


def _signals(build: Build, rows: Rows) -> Iterator[tuple[int, pl.DataFrame]]:
    """Each signal's number and its rows in time order."""
    query = f"SELECT COLUMNS('^(signal_no|step|ts|value|level)$') FROM ({build.to_sql(rows)})"
    for (number,), part in _frame(build, query).partition_by("signal_no", as_dict=True).items():
        yield number, part.sort("step")


def _as_table(build: Build, baselines: list[Baseline]) -> pa.Table:
    return pa.Table.from_pylist(baselines, build.fetch("FROM learned LIMIT 0").schema)
