"""Learning baselines: a tag's nominal value, its expected value in context, and its limits."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import ibis.expr.types as ir
import numpy as np
import polars as pl
import pyarrow as pa
from ibis import _

from warehouse.build import Build
from warehouse.index import fitting, grid, history, levels, updating
from warehouse.index.fitting import MIN_HISTORY, History
from warehouse.storage.series import PART_ROWS, Rows

Baseline = dict[str, Any]
"""A row of `internal.baselines` in the making, beside what is known of its tag."""

SETTLED_AT_ONCE, SETTLED_LATER, SETTLED_SPAN = 100, 300, timedelta(days=7)
"""The intervals, or else the time, from which a baseline is no longer provisional."""


class Context(NamedTuple):
    """A context tag's healthy history, in time order."""

    name: str
    steps: np.ndarray
    values: fitting.Floats
    recent: fitting.Floats


def learn(build: Build, cutoff: datetime) -> None:
    """Learn the baselines of the staged `pending_tags` into the staged `learned_baselines`.

    The former gives each tag's own limits, `recipe`, `is_smoothed`, the time `until` which to
    learn, and whether it `takes_all` of that history, `is_fixed` already, or is learned
    `is_at_once` with the rest of the fleet. Defects after `cutoff` are not known.
    """
    signals = build.stage(
        "sampled_signals",
        f"""SELECT {updating.NUMBERS}, signals.*, cutoff, is_context
            FROM internal.signals
            JOIN (SELECT asset_id, max(until) AS cutoff FROM pending_tags GROUP BY asset_id)
                 USING (asset_id)
            JOIN (SELECT asset_id, tag, role IS NOT DISTINCT FROM 'context' AS is_context
                  FROM internal.tag_settings) USING (asset_id, tag)
            WHERE is_context OR (asset_id, tag) IN (SELECT (asset_id, tag) FROM pending_tags)""",
    )
    build.stage("sample_strides", history.strides(build.table("readings"), signals))
    batches = f"""SELECT asset_no, stride, (sum(size) OVER (ORDER BY asset_no))::BIGINT
                         // {PART_ROWS} AS batch FROM sample_strides"""
    for (batch,) in build.query(f"SELECT DISTINCT batch FROM ({batches}) ORDER BY batch"):
        signals = build.stage(
            "batch_signals",
            f"FROM sampled_signals JOIN ({batches}) USING (asset_no) WHERE batch = {batch}",
        )
        # Said outright, so that Spark too skips the other batches' row groups.
        [ids] = build.query("SELECT min(asset_id), max(asset_id) FROM batch_signals")
        readings = build.table("readings").filter(_.asset_id.between(*ids))
        values = grid.line_up(history.sample(readings, signals), signals)
        defects = build.table("defects").filter(_.ts <= cutoff)
        margin_days = build.settings.condition.defect_margin_days
        healthy = history.away_from_defects(values, defects, signals, margin_days)
        _learn_batch(build, build.stage("healthy_values", healthy), signals)


def _learn_batch(build: Build, healthy: ir.Table, signals: ir.Table) -> None:
    context = healthy.join(signals.filter(_.is_context).select("signal_no", "tag"), "signal_no")
    contexts: dict[int, list[Context]] = defaultdict(list)
    lagged = _frame(build, levels.with_lagged(context).drop("recent_low", "recent_high")).sort(
        "signal_no", "step"
    )
    for rows in lagged.partition_by("signal_no"):
        is_sane = ~fitting.follows_wild(rows["value"].to_numpy(), levels.LAGGED_STEPS)
        columns = (rows[name].to_numpy()[is_sane] for name in ("step", "value", "recent"))
        if is_sane.any():
            contexts[rows["asset_no"][0]].append(Context(rows["tag"][0], *columns))
    tags = _frame(build, "FROM pending_tags JOIN batch_signals USING (asset_id, tag)")
    pending = {tag["signal_no"]: tag for tag in tags.iter_rows(named=True)}
    fitted = {}
    for number, rows in _signals(build, "FROM healthy_values WHERE state <> 'held'"):
        if tag := pending.get(number):
            around = contexts[tag["asset_no"]]
            if baseline := _fit(tag, rows, around, build.settings.condition.limit_sigmas):
                fitted[number] = baseline
    if smoothed := {number: b for number, b in fitted.items() if b["is_smoothed"]}:
        # Their limits come from the levels as the index will compute them.
        build.stage("smoothed_baselines", _as_table(build, smoothed))
        judged = updating.with_levels(build, healthy, "batch_signals", "smoothed_baselines")
        for number, rows in _signals(build, judged.filter(_.state != "held")):
            if baseline := smoothed.get(number, {}):
                level = rows.filter(pl.col("ts") <= baseline["learned_until"])["level"]
                baseline |= _limits(baseline, level.to_numpy(), baseline["mean_floor"])
    build.query(f"INSERT INTO learned_baselines {build.to_sql(_as_table(build, fitted))}")


def _fit(tag: Baseline, rows: pl.DataFrame, context: list[Context], sigmas: float) -> Baseline:
    """Nothing, if the tag has too little history."""
    rows = rows.filter(pl.col("ts") <= tag["until"])
    is_given = tag["limit_low"] is not None or tag["limit_high"] is not None
    if len(rows) < (1 if is_given else MIN_HISTORY):
        return {}
    is_settled = tag["is_fixed"] or _is_enough(rows["ts"], tag["is_at_once"])
    names, rows, past = _beside_context(rows, context)
    past = past if tag["takes_all"] else fitting.healthy_start(past, sigmas)
    kind, rest = fitting.kind_of(past.values), fitting.longest_rest(past.values)
    baseline = tag | {
        "learned_from": rows["ts"][0],
        # An idle tag is looked at by every build; its row must not change while it stays idle.
        "learned_until": rows["ts"][0 if kind == "idle" else len(past) - 1],
        "is_provisional": not is_settled or (kind == "idle" and not is_given),
        "kind": kind,
        "limit_low": None,
        "limit_high": None,
        "is_smoothed": tag["is_smoothed"] and kind == "analog",
        "resting_samples": None if is_given or kind != "analog" else 2 * rest,
    }
    is_frozen = (rows["state"] == "frozen").to_numpy()[: len(past)]
    if kind == "analog" and 2 * rest < (tag["frozen_steps"] or 0):
        past = past[~is_frozen]
    baseline["nominal"] = _median_within(past.values, tag["limit_low"], tag["limit_high"])
    if kind not in ("analog", "constant"):
        return baseline
    return baseline | _fit_spread(baseline, past, names, sigmas, is_given)


def _fit_spread(
    baseline: Baseline, past: History, names: list[str], sigmas: float, is_given: bool
) -> Baseline:
    """The context's terms, and the limits unless they are given."""
    model = fitting.fit_context(past)
    level = fitting.residuals(model, past) + (baseline["nominal"] if model else 0)
    floor = fitting.least_span(past.values)
    found: Baseline = {
        "sigmas": sigmas * fitting.widening(level, past.seconds) * (model.optimism if model else 1),
        # A mean resolves less than one count, but a shift within the tag's own noise is no fault.
        "mean_floor": max(floor / 3, fitting.noise(level)),
    }
    limits = _limits(baseline | found, level, floor)
    if model:
        blind = fitting.limits(
            past.values, sigmas * fitting.widening(past.values, past.seconds), floor
        )
        linear, square, lagged = model.coefficients.reshape(3, -1)
        terms = {
            "context_tag": names,
            "center": model.center,
            "lowest": model.lowest,
            "highest": model.highest,
            "linear": linear,
            "square": square,
            "lagged": lagged,
            "doubt": fitting.doubts(past, fitting.noise(level) / past.values.std()),
        }
        found |= {
            "intercept": model.intercept,
            "terms": pl.DataFrame(terms).to_dicts(),
            "blind_scale": min((limits["limit_high"] - limits["limit_low"]) / np.ptp(blind), 1),
        }
    return found if is_given else found | limits


def _is_enough(times: pl.Series, is_at_once: bool) -> bool:
    is_long = len(times) >= MIN_HISTORY and times[-1] - times[0] >= SETTLED_SPAN
    return is_long or len(times) >= (SETTLED_AT_ONCE if is_at_once else SETTLED_LATER)


def _median_within(values: fitting.Floats, low: float | None, high: float | None) -> float:
    inside = values if low is None else values[values > low]
    inside = inside if high is None else inside[inside < high]
    return float(np.median(inside if len(inside) else values))


def _limits(baseline: Baseline, level: fitting.Floats, floor: float) -> dict[str, float]:
    low, high = fitting.limits(level, baseline["sigmas"], floor)
    nominal = baseline["nominal"]
    return {"limit_low": min(low, nominal - floor), "limit_high": max(high, nominal + floor)}


def _beside_context(
    rows: pl.DataFrame, context: list[Context]
) -> tuple[list[str], pl.DataFrame, History]:
    """The context tags that cover most of the rows, and the rows that they all cover."""
    steps, is_covered, chosen = rows["step"].to_numpy(), np.full(len(rows), True), []
    for tag in context:
        places = np.searchsorted(tag.steps[:-1], steps)
        is_also = is_covered & (tag.steps[places] == steps)
        if is_also.mean() >= 0.8:
            is_covered = is_also
            chosen.append((tag, places))
    now, recent = np.empty((2, len(rows), len(chosen)))
    for column, (tag, places) in enumerate(chosen):
        now[:, column], recent[:, column] = tag.values[places], tag.recent[places]
    seconds = rows["ts"].dt.epoch("us").to_numpy() / 1e6
    past = History(seconds, rows["value"].to_numpy(), now, recent)
    return [tag.name for tag, _places in chosen], rows.filter(is_covered), past[is_covered]


def _frame(build: Build, rows: Rows) -> pl.DataFrame:
    return pl.DataFrame(build.fetch(rows))


def _signals(build: Build, rows: Rows) -> Iterator[tuple[int, pl.DataFrame]]:
    """Each signal's number, and its rows in time order."""
    columns = "COLUMNS('^(signal_no|step|ts|value|state|level)$')"
    frame = _frame(build, f"SELECT {columns} FROM ({build.to_sql(rows)}) ORDER BY signal_no, step")
    for (number,), part in frame.partition_by("signal_no", as_dict=True).items():
        yield number, part


def _as_table(build: Build, baselines: dict[int, Baseline]) -> pa.Table:
    schema = build.fetch("FROM learned_baselines LIMIT 0").schema
    return pa.Table.from_pylist(list(baselines.values()), schema)
