"""Parquet files in the plant's folder: the only way by which rows pass between the two engines."""

import glob
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import pyarrow.parquet as pq

from warehouse.errors import UserError
from warehouse.quoting import identifier, literal
from warehouse.spark.dialect import portable

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

Types = Mapping[str, str]
"""Each column's type in DuckDB."""

_ROW_GROUP_BYTES = 1 << 20
"""A reader of one asset skips the other row groups. Spark's own are a whole file."""


@dataclass(frozen=True)
class Files:
    paths: list[Path]
    types: Types

    @property
    def query(self) -> str:
        """The rows for DuckDB, in the order in which Spark wrote them."""
        paths = ", ".join(literal(glob.escape(str(path))) for path in self.paths)
        return (
            f"SELECT {_casts(self.types)} FROM read_parquet([{paths}], hive_partitioning = false)"
        )

    def frame(self, spark: "SparkSession") -> "DataFrame":
        return read(spark, self.paths, schema(self.types))


def types_of(connection: duckdb.DuckDBPyConnection, query: str) -> Types:
    """DuckDB binds the query, and does not run it."""
    rows = connection.sql(query)
    return dict(zip(rows.columns, map(str, rows.types), strict=True))


def schema(types: Types) -> str:
    return ", ".join(f"{quoted(name)} {portable(type, 'spark')}" for name, type in types.items())


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def conform(frame: "DataFrame", types: Types) -> "DataFrame":
    """Exactly these columns and types. As in DuckDB, a fraction is rounded to an integer."""
    fractions = {name for name, type in frame.dtypes if type in ("float", "double")}
    columns = []
    for name, type in types.items():
        to, column = portable(type, "spark"), quoted(name)
        value = f"bround({column})" if name in fractions and to.endswith("INT") else column
        columns.append(f"CAST({value} AS {to}) AS {column}")
    return frame.selectExpr(*columns)


def export(connection: duckdb.DuckDBPyConnection, query: str, path: Path) -> Files:
    """The rows of a DuckDB query, for Spark."""
    types = types_of(connection, query)
    casts = _casts({name: portable(type, "duckdb") for name, type in types.items()})
    connection.execute(
        f"COPY (SELECT {casts} FROM ({query})) TO {literal(str(path))} (FORMAT parquet)"
    )
    return Files([path], types)


def read(spark: "SparkSession", paths: Iterable[Path], columns: object) -> "DataFrame":
    patterns = (re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", _address(path)) for path in paths)
    return spark.read.schema(columns).parquet(*patterns)


def save(frame: "DataFrame", folder: Path, most_rows: int = 0) -> list[Path]:
    """Have Spark's workers write the rows. There is a file even if there are none."""
    from pyspark.sql import Observation, functions

    counted = Observation()
    writer = frame.observe(counted, functions.expr("count(*) AS n")).write
    writer.option("parquet.block.size", _ROW_GROUP_BYTES).option("maxRecordsPerFile", most_rows)
    writer.parquet(_address(folder))
    paths = sorted(folder.glob("part-*.parquet"), key=_place)
    # Spark Connect 4.0 drops a count that is 100 ms late, and then the rows are counted anew.
    written = counted.get["n"] if counted.get else frame.count()
    # A worker without the shared folder writes to its own disk, and Spark reports success.
    if not paths or count(paths) != written:
        raise UserError(
            f"Rows that Spark wrote did not arrive in {folder}. Every Spark machine must have "
            "the plant's folder mounted at the same path."
        )
    return paths


def count(paths: Iterable[Path]) -> int:
    return sum(pq.read_metadata(path).num_rows for path in paths)


def _place(path: Path) -> tuple[int, str]:
    return int(path.name.split("-")[1]), path.name


def _address(path: Path) -> str:
    """With its scheme, since a cluster's default file system may be another."""
    return f"file:///{path.as_posix().lstrip('/')}"


def _casts(types: Types) -> str:
    return ", ".join(
        f"{identifier(name)}::{type} AS {identifier(name)}" for name, type in types.items()
    )
