"""A user's folder for a test: write files, build, query."""

import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from textwrap import dedent

import polars as pl
import pytest

import gridvitals
from assets import pipeline
from assets.graph import Graph
from warehouse.build import Request
from warehouse.storage.folder import Folder

REPOSITORY = Path(__file__).parent.parent
SHARED_DATA = REPOSITORY.parent / "shared" / "data"
needs_shared_data = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="the public data sets are not in ../shared/data"
)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def run_cli(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "gridvitals", *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )


class Plant:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def write(self, path, content):
        """Write text, bytes or a Polars frame; a bare data file name goes into `data/`."""
        is_bare = "/" not in path and not path.endswith(".toml")
        target = self.root / "data" / path if is_bare else self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pl.DataFrame):
            content.write_parquet(target) if path.endswith(".parquet") else content.write_csv(
                target
            )
        elif isinstance(content, bytes):
            target.write_bytes(content)
        else:
            target.write_text(dedent(content).lstrip("\n"), encoding="utf-8")
        return self

    def build(self, *names, as_of=None, retrain=False):
        """Build the named assets and what they read, or all, without the cost of a Dagster run."""
        folder = Folder(self.root)
        graph = Graph(folder)
        request = Request(as_of and utc(as_of), retrain)
        outcome = pipeline.run(folder, graph, graph.with_ancestors(names or graph.assets), request)
        for failure in outcome.failures.values():
            raise failure
        return outcome

    def query(self, sql, *parameters):
        with gridvitals.connect(self.root) as connection:
            return connection.execute(sql, list(parameters)).fetchall()

    def value(self, sql, *parameters):
        [(value,)] = self.query(sql, *parameters)
        return value

    def frame(self, sql):
        with gridvitals.connect(self.root) as connection:
            return connection.sql(sql).pl()
