"""Readings for the index's tests, written as lists of values."""

from datetime import timedelta

import polars as pl

from tests.plant import utc

START = utc("2024-01-01T00:00")
HOUR = timedelta(hours=1)
INDEX = ("asset_condition", "component_health", "tag_health", "tag_limits", "tag_values")


def series(asset_id, tag, values, every=HOUR, start=START):
    """One reading for each value that is not None."""
    rows = [
        (asset_id, tag, start + place * every, float(value))
        for place, value in enumerate(values)
        if value is not None
    ]
    return pl.DataFrame(rows, ["asset_id", "tag", "ts", "value"], orient="row")


def at(hours):
    return (START + hours * HOUR).replace(tzinfo=None).isoformat()


def column(plant, name, table, **where):
    condition = " AND ".join(f"{key} = ?" for key in where)
    query = f"SELECT {name} FROM {table} WHERE {condition} ORDER BY ts"
    return [value for (value,) in plant.query(query, *where.values())]
