"""Applying the index's transforms to the assets and periods that have changed."""

from dataclasses import replace

import ibis
import ibis.expr.types as ir

from warehouse.build import Build
from warehouse.index import grid, levels, parents, tci
from warehouse.index.slicing import changed_rows, surroundings
from warehouse.storage.scope import Scope

NUMBERS = """dense_rank() OVER (ORDER BY asset_id)::INT AS asset_no,
             row_number() OVER (ORDER BY asset_id, tag)::INT AS signal_no"""
MOST_FILES_AT_ONCE = 4
MIN_ALERT_SECONDS = 2 * 3600
"""An alert looks back at least this far, in case an asset's readings have become sparser."""


def update_tag_series(build: Build) -> None:
    reach = f"""
        SELECT asset_id, tag, interval_seconds,
               (greatest(2 * frozen_steps, if(is_on_change, 1, 2) * hold_steps)
                + {levels.LAGGED_STEPS} + 2) * interval_seconds
               + {build.settings.condition.smoothing_seconds} AS reach_seconds
        FROM ({_signals("internal.baselines")})"""
    target = "internal.tag_series"
    for scope, readings in changed_rows(build, "readings", target, build.changes(), reach):
        rows = tag_series(build, readings, "internal.baselines", scope)
        build.store.replace(target, scope, rows, is_sorted=True)


def update_asset_health(build: Build) -> None:
    reach = f"""
        SELECT asset_id, interval_seconds,
               {_alert_seconds(build)} + {parents.tallest(build)}
               * max(hold_seconds + 2 * interval_seconds) OVER () AS reach_seconds
        FROM asset_intervals"""
    changes = [_with_ancestors(build, scope) for scope in build.changes()]
    # An asset's tags make one row, so it takes several files of theirs to fill one of its own.
    tags = build.value("SELECT count(*) // count(DISTINCT asset_id) FROM internal.signals") or 1
    source, files = "internal.tag_series", min(tags, MOST_FILES_AT_ONCE)
    for scope, series in changed_rows(build, source, "asset_health", changes, reach, files):
        around = surroundings(build, scope, reach)
        rows = asset_health(build, series, "internal.tag_rules", around)
        build.store.replace("asset_health", scope, rows)


def tag_series(build: Build, readings: ir.Table, baselines: str, scope: Scope) -> ir.Table:
    """The rows of `internal.tag_series`, in its order."""
    signals = build.stage(
        "numbered_signals",
        f"""SELECT {NUMBERS}, * FROM ({_signals(baselines)})
            WHERE {Scope(scope.asset_ids).condition()}""",
    )
    rows = with_levels(build, grid.line_up(readings, signals), "numbered_signals", baselines)
    rows = rows.join(signals.select("signal_no", "asset_id", "tag"), "signal_no")
    return rows.order_by("signal_no", "step")


def with_levels(build: Build, values: ir.Table, signals: str, baselines: str) -> ir.Table:
    """Lined-up values with `expected` and `level`. Steps that no tag needs are left out."""
    learned = build.stage(
        "learned_signals",
        f"""SELECT signal_no, asset_id, interval_seconds, nominal, intercept, blind_scale, terms,
                   coalesce(is_smoothed, false) AS is_smoothed
            FROM {signals} LEFT JOIN {baselines} USING (asset_id, tag)""",
    )
    [(has_terms, is_smoothed)] = build.query(
        "SELECT count(terms) > 0, bool_or(is_smoothed) FROM learned_signals"
    )
    if has_terms:
        terms = build.stage(
            "context_terms",
            f"""SELECT terms.* EXCLUDE (asset_id, context_tag), context.signal_no AS context_no
                FROM (SELECT signal_no, asset_id, intercept, len(terms) AS n_terms,
                             unnest(terms, recursive := true) FROM learned_signals) AS terms
                JOIN {signals} AS context
                  ON context.asset_id = terms.asset_id AND context.tag = context_tag""",
        )
        values = levels.with_expected(values, terms)
    else:
        values = values.mutate(expected=ibis.null("float64"), doubt=ibis.null("float64"))
    if not has_terms and not is_smoothed:
        return values.mutate(level=ibis.null("float64"))
    smoothing = build.settings.condition.smoothing_seconds if is_smoothed else 0
    return levels.with_level(values, learned, smoothing)


def asset_health(build: Build, series: ir.Table, rules: str, scope: Scope) -> ir.Table:
    """The rows of the scope's assets. Parents take their other children as they are stored."""
    settings, listed = build.settings.condition, Scope(scope.asset_ids).condition()
    numbered = build.stage(
        "numbered_rules",
        f"""SELECT rules.*, dense_rank() OVER (ORDER BY asset_id)::INT AS asset_no,
                   dense_rank() OVER (ORDER BY asset_id, component)::INT AS component_no,
                   {_alert_seconds(build)} AS alert_seconds
            FROM {rules} AS rules JOIN asset_intervals USING (asset_id) WHERE {listed}""",
    )
    health = tci.asset_health(
        series, numbered, settings.tolerance, settings.alert_count, settings.alert_window
    )
    heights = f"SELECT DISTINCT height FROM internal.members WHERE {listed} ORDER BY height"
    for (height,) in build.query(heights):
        health = known = build.stage("rolled_up_health", health)
        members = build.stage(
            "numbered_members",
            f"""SELECT members.*, parent.interval_seconds,
                       dense_rank() OVER (ORDER BY asset_id)::INT AS asset_no,
                       row_number() OVER (ORDER BY asset_id, member_id)::INT AS signal_no,
                       ceil(child.hold_seconds / parent.interval_seconds)::BIGINT AS hold_steps
                FROM internal.members JOIN asset_intervals AS parent USING (asset_id)
                JOIN (SELECT asset_id AS member_id, hold_seconds FROM asset_intervals) AS child
                     USING (member_id)
                WHERE height = {height} AND {listed}""",
        )
        if scope.asset_ids is not None:
            stored = replace(scope, asset_ids=None).filter(build.table("asset_health"))
            fresh = build.stage("fresh_assets", f"FROM asset_intervals WHERE {listed}")
            known = health.union(stored.anti_join(fresh, "asset_id"))
        health = health.anti_join(members, "asset_id").union(parents.parent_health(known, members))
    return health


def _signals(baselines: str) -> str:
    """A tag that rested for long while healthy, as a parked blade does, is not frozen so soon.
    One whose first readings stood still can freeze all the same, if its healthy history moved."""
    return f"""
        SELECT signals.* REPLACE (
                   CASE WHEN is_on_change OR resting_samples IS NULL THEN frozen_steps
                        ELSE greatest(coalesce(frozen_steps, longest_rest_steps),
                                      ceil(resting_samples * sample_steps)::BIGINT)
                   END AS frozen_steps)
        FROM internal.signals LEFT JOIN {baselines} USING (asset_id, tag)"""


def _alert_seconds(build: Build) -> str:
    return f"greatest({build.settings.condition.alert_window} * hold_seconds, {MIN_ALERT_SECONDS})"


def _with_ancestors(build: Build, scope: Scope) -> Scope:
    if scope.asset_ids is None:
        return scope
    ancestors = build.query(
        """WITH RECURSIVE above AS (
               SELECT unnest(?::VARCHAR[]) AS member_id
               UNION SELECT asset_id FROM internal.members JOIN above USING (member_id)
           ) FROM above""",
        [sorted(scope.asset_ids)],
    )
    return replace(scope, asset_ids=frozenset(name for (name,) in ancestors))
