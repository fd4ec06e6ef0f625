"""Shipped views over empty tables of what they read, for cases that are worked by hand."""

import json
from datetime import timedelta

import duckdb
import polars as pl

from tests.plant import utc
from warehouse.quoting import literal, qualified
from warehouse.schema import TABLES
from warehouse.settings import Settings
from warehouse.storage.catalog import conform, no_rows
from warehouse.views import shipped_views

NOW = utc("2024-06-30T00:00")
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


class Views:
    """As of `NOW`, under the default settings. A model's serving version is its name."""

    def __init__(self, *names):
        self.db = duckdb.connect()
        self.db.execute(
            f"""CREATE SCHEMA live; CREATE SCHEMA internal; SET TimeZone = 'UTC';
                CREATE MACRO build_as_of() AS {literal(NOW)};
                CREATE MACRO serving_version(name) AS name;
                CREATE MACRO setting(path) AS json_extract_string(
                    {literal(json.dumps(Settings().model_dump(mode="json")))}, '$.' || path)"""
        )
        shipped = {view.name: view for view in shipped_views()}
        reads = {table for name in names for table in shipped[name].reads}
        self.tables = reads & TABLES.keys() - set(names)
        for name in self.tables:
            self.db.execute(f"CREATE TABLE {qualified(name)} AS {no_rows(TABLES[name].columns)}")
        for name in names:
            query = shipped[name].text
            query = conform(TABLES[name], query) if name in TABLES else query
            self.db.execute(f"CREATE VIEW {name} AS {query}")

    def clear(self):
        self.db.execute(";".join(f"DELETE FROM {name}" for name in self.tables))
        return self

    def add(self, table, asset_id=None, **row):
        """Insert a row, or a row for each item of the values that are lists."""
        rows = pl.DataFrame(({"asset_id": asset_id} if asset_id else {}) | row, strict=False)
        self.db.register("given", rows.to_arrow())
        self.db.execute(f"INSERT INTO {table} BY NAME FROM given")

    def query(self, sql):
        return self.db.sql(sql).fetchall()
