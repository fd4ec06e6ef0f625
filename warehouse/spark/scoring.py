"""The models' SQL functions on Spark's workers: Arrow batches in and out, as in DuckDB.

Spark 4.0 has no scalar function over Arrow arrays, so a query's calls are lifted out of its SELECT
list and made by `mapInArrow` in between.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from udfs.functions import Function, loader, scorer

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Call:
    function: Function
    arguments: list[str]
    """The columns that hold the model's version and the function's parameters."""
    result: str


def with_scores(
    frame: "DataFrame", calls: list[Call], connection: duckdb.DuckDBPyConnection, models: Path
) -> "DataFrame":
    """The frame with each call's result in the place of its arguments."""
    from warehouse.spark import files
    from warehouse.spark.dialect import portable

    _export_serving(connection, models)
    kept = [name for name in frame.columns if not any(name in call.arguments for call in calls)]
    results = {call.result: call.function.returns for call in calls}
    work = _Work(
        calls,
        kept,
        [_arrow_types(connection, ["VARCHAR", *call.function.parameters]) for call in calls],
        _arrow_types(connection, [portable(type, "duckdb") for type in results.values()]),
        models,
        version("gridvitals"),
    )
    columns = [f"{files.quoted(n)} {type}" for n, type in frame.dtypes if n in kept]
    return frame.mapInArrow(work.run, ", ".join([*columns, files.schema(results)]))


@dataclass(frozen=True)
class _Work:
    """What is sent to the workers. They import the models' code, and read its arrays as files."""

    calls: list[Call]
    kept: list[str]
    argument_types: list[list[pa.DataType]]
    result_types: list[pa.DataType]
    models: Path
    release: str

    def run(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if (here := version("gridvitals")) != self.release:
            raise RuntimeError(f"A worker has gridvitals {here}, and the build {self.release}.")
        load = _loader(self.models)
        for batch in batches:
            rows = pa.Table.from_batches([batch])
            scored = rows.select(self.kept)
            for call, types, returns in zip(
                self.calls, self.argument_types, self.result_types, strict=True
            ):
                arguments = (rows[n].cast(t) for n, t in zip(call.arguments, types, strict=True))
                result = scorer(call.function, load)(*arguments)
                scored = scored.append_column(call.result, result.cast(returns))
            yield from scored.to_batches()


@lru_cache(maxsize=1)
def _loader(models: Path) -> Callable[[str, str], Any]:
    return loader(lambda model_version: (models / model_version).read_bytes())


def _export_serving(connection: duckdb.DuckDBPyConnection, models: Path) -> None:
    models.mkdir(exist_ok=True)
    serving = connection.sql(
        """SELECT model_version, payload FROM internal.model_payloads WHERE model_version IN
               (SELECT serving_version(model) FROM internal.model_versions)"""
    )
    for model_version, payload in serving.fetchall():
        (models / Path(model_version).name).write_bytes(payload)


def _arrow_types(connection: duckdb.DuckDBPyConnection, types: list[str]) -> list[pa.DataType]:
    nulls = ", ".join(f"NULL::{type}" for type in types)
    return list(connection.sql(f"SELECT {nulls}").to_arrow_table().schema.types)
