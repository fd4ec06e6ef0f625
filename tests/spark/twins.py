"""The same plant on both engines, and how their results are compared."""

import shutil
from contextlib import contextmanager

import pyarrow.parquet as pq
import tomlkit
from polars.testing import assert_frame_equal

from tests.plant import Plant, utc
from tests.spark.servers import QUICK_JAVA, SMALL_DATA
from warehouse.build import Request
from warehouse.drafting import drafting
from warehouse.schema import TABLES
from warehouse.storage.folder import Folder

LOCAL = {
    "master": "local[2]",
    "config": {"spark.driver.extraJavaOptions": QUICK_JAVA, **SMALL_DATA},
}


def twin(plant, root, spark=LOCAL):
    """A copy of the plant as it stands, which builds on that Spark from now on, or on DuckDB."""
    copy = Plant(shutil.copytree(plant.root, root))
    path = copy.root / "gridvitals.toml"
    settings = tomlkit.parse(path.read_text() if path.exists() else "").unwrap()
    settings |= {"engine": "spark", "spark": spark} if spark else {"engine": "duckdb"}
    path.write_text(tomlkit.dumps(settings))
    return copy


def assert_same(name, on_spark, on_duckdb):
    """The same rows and types. Numbers may differ by the order in which they were summed."""
    table = TABLES[name]
    columns = ", ".join(f'"{c.name}"' for c in table.visible if c.name != "model_version")
    order = ", ".join(f'"{key}"' for key in table.key if key != "model_version") or "ALL"
    got, expected = (
        plant.frame(f"SELECT {columns} FROM {name} ORDER BY {order}")
        for plant in (on_spark, on_duckdb)
    )
    assert len(expected), f"{name} is empty"
    is_single = any(column.type == "FLOAT" for column in table.columns)
    tolerance = 1e-6 if is_single else 1e-9
    assert_frame_equal(got, expected, rel_tol=tolerance, abs_tol=tolerance)


def writers(plant, name):
    """The programs that wrote the files of a series, as their footers say."""
    files = plant.query("SELECT file FROM internal.parts WHERE name = ?", name)
    footers = (pq.read_metadata(plant.root / "store" / file) for (file,) in files)
    return {
        "Spark" if b"org.apache.spark.version" in (f.metadata or {}) else "DuckDB" for f in footers
    }


@contextmanager
def drafted(plant, spark=LOCAL):
    """A build on Spark, with no asset running yet."""
    plant.write("gridvitals.toml", tomlkit.dumps({"engine": "spark", "spark": spark}))
    with drafting(Folder(plant.root), Request(utc("2024-06-01"))) as build:
        assert build.as_of
        yield build
