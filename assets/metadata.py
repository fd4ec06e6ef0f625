"""What Dagster shows beside an asset."""

from typing import Any

import dagster as dg
import duckdb

from assets.declare import Asset, Check
from warehouse.quoting import literal, qualified
from warehouse.schema import TABLES

_OFFENDERS_SHOWN = 20


def of_definition(name: str) -> dict[str, Any]:
    if name not in TABLES:
        return {}
    columns = [dg.TableColumn(c.name, c.type, c.description) for c in TABLES[name].visible]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def of_result(published: duckdb.DuckDBPyConnection, asset: Asset, seconds: float) -> dict[str, Any]:
    facts: dict[str, Any] = {"seconds": round(seconds, 3)}
    if asset.kind == "model":
        return facts | _of_model(published, asset.name.removesuffix("_model"))
    if asset.kind != "view" and asset.name in TABLES:
        [(rows,)] = published.sql(f"SELECT count(*) FROM {qualified(asset.name)}").fetchall()
        facts["dagster/row_count"] = rows
    return facts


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


def _of_model(published: duckdb.DuckDBPyConnection, model: str) -> dict[str, Any]:
    chosen = f"model_version = serving_version({literal(model)})"
    versions = published.sql(
        f"SELECT model_version, algorithm, note FROM internal.model_versions WHERE {chosen}"
    )
    problems = published.sql(
        f"SELECT status, note FROM internal.model_problems WHERE model = {literal(model)}"
    )
    metrics = published.sql(
        f"""SELECT concat_ws(' ', metric, subject, '(' || split || ')'), value
            FROM internal.model_scores WHERE {chosen} AND value IS NOT NULL"""
    )
    facts = dict(metrics.fetchall()) | dict(problems.fetchall())
    for row in versions.fetchall():
        facts |= {name: value for name, value in zip(versions.columns, row, strict=True) if value}
    return facts
