"""What Dagster shows beside an asset."""

from typing import Any

import dagster as dg
import duckdb

from assets import plots
from assets.declare import Asset, Check
from warehouse.quoting import literal, qualified
from warehouse.schema import TABLES

Facts = dict[str, Any]
_OFFENDERS_SHOWN = 20


def of_definition(name: str) -> Facts:
    if name not in TABLES:
        return {}
    columns = [dg.TableColumn(c.name, c.type, c.description) for c in TABLES[name].visible]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def recorded(instance: dg.DagsterInstance, keys: list[dg.AssetKey]) -> dict[dg.AssetKey, Facts]:
    """What Dagster was last told of each asset."""
    events = instance.get_latest_materialization_events(keys)
    return {
        key: {name: entry.value for name, entry in event.asset_materialization.metadata.items()}
        for key, event in events.items()
        if event and event.asset_materialization
    }


def of_result(published: duckdb.DuckDBPyConnection, asset: Asset, earlier: Facts) -> Facts:
    if asset.kind == "model":
        return _of_model(published, asset.name.removesuffix("_model"), earlier)
    # Counting a view would compute it, and a live one would score the fleet.
    if asset.kind == "view" or asset.name not in TABLES:
        return {}
    [(rows,)] = published.sql(f"SELECT count(*) FROM {qualified(asset.name)}").fetchall()
    return {"dagster/row_count": rows}


def of_check(
    published: duckdb.DuckDBPyConnection, check: Check, key: dg.AssetCheckKey
) -> dg.AssetCheckResult:
    found = published.sql(check.offenders).limit(_OFFENDERS_SHOWN).fetchall()
    return dg.AssetCheckResult(
        passed=not found,
        asset_key=key.asset_key,
        check_name=key.name,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"offenders": ", ".join(str(row[0]) for row in found)} if found else {},
    )


def _of_model(published: duckdb.DuckDBPyConnection, model: str, earlier: Facts) -> Facts:
    chosen = f"model_version = serving_version({literal(model)})"
    facts = dict(
        published.sql(
            f"""UNPIVOT (
                    SELECT model_version, algorithm, note
                    FROM internal.model_versions WHERE {chosen}
                ) ON COLUMNS(*)"""
        ).fetchall()
        + published.sql(
            f"SELECT status, note FROM internal.model_problems WHERE model = {literal(model)}"
        ).fetchall()
    )
    metrics = published.sql(
        f"""SELECT concat_ws(' ', metric, subject, '(' || split || ')'),
                   value, baseline, baseline_value
            FROM internal.model_scores WHERE {chosen} AND value IS NOT NULL ORDER BY rowid"""
    ).fetchall()
    if "backtest" in earlier and earlier.get("model_version") == facts.get("model_version"):
        facts["backtest"] = dg.MetadataValue.md(earlier["backtest"])
    elif compared := [metric for metric in metrics if None not in metric]:
        facts["backtest"] = plots.against_baselines(compared)
    return facts | {name: value for name, value, *_ in metrics}
