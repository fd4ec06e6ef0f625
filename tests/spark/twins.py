"""The same plant on both engines, and how their results are compared."""

import shutil

import pyarrow.parquet as pq
import tomlkit
from polars.testing import assert_frame_equal

from tests.plant import Plant
from tests.spark.servers import QUICK_JAVA, SMALL_DATA
from warehouse.schema import TABLES

LOCAL = {
    "master": "local[2]",
    "config": {"spark.driver.extraJavaOptions": QUICK_JAVA, **SMALL_DATA},
}


def twin(plant, root, spark=LOCAL):
    """A copy of the plant as it stands, which builds on Spark from now on."""
    copy = Plant(shutil.copytree(plant.root, root))
    path = copy.root / "gridvitals.toml"
    settings = tomlkit.parse(path.read_text() if path.exists() else "").unwrap()
    path.write_text(tomlkit.dumps({"engine": "spark", **settings, "spark": spark}))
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
