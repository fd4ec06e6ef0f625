"""The SQL functions that score with a model. Each folder here lists its own in `FUNCTIONS`.

A folder's `__init__` is imported by every connection, so it must import nothing heavy. The model's
code and its arrays are loaded when a query first calls the function.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from inspect import Parameter, Signature
from pkgutil import iter_modules, resolve_name
from threading import Lock
from typing import Any

import duckdb

import udfs


@dataclass(frozen=True)
class Function:
    """`name(model_version, *parameters)` in SQL. With a NULL version it returns NULL."""

    name: str
    parameters: tuple[str, ...]
    returns: str
    model: str
    """The model's class as `module:Class`; `Class.from_payload(payload)` loads a version."""
    method: str = "score"
    """Takes one Arrow array per parameter and returns one. Several threads call it at once."""


Scorers = dict[Function, Callable[..., Any]]


def functions() -> Iterator[Function]:
    for module in iter_modules(udfs.__path__, "udfs."):
        if module.ispkg:
            yield from getattr(import_module(module.name), "FUNCTIONS", ())


def loader(read: Callable[[str], bytes]) -> Callable[[str, str], Any]:
    """Loads a model by its class and version, once; `read` gives a version's stored bytes."""
    lock = Lock()

    @lru_cache(maxsize=16)
    def cached(model: str, version: str) -> Any:
        from udfs.payload import Payload

        return resolve_name(model).from_payload(Payload.from_bytes(read(version)))

    def load(model: str, version: str) -> Any:
        with lock:
            return cached(model, version)

    return load


def scorers(read: Callable[[str], bytes]) -> Scorers:
    load = loader(read)
    return {function: scorer(function, load) for function in functions()}


def register(connection: duckdb.DuckDBPyConnection, scorers: Scorers) -> None:
    for function, score in scorers.items():
        connection.create_function(  # type: ignore[call-overload]
            function.name,
            score,
            [duckdb.sqltype(name) for name in ("VARCHAR", *function.parameters)],
            duckdb.sqltype(function.returns),
            type="arrow",
            null_handling="special",
        )


def scorer(function: Function, load: Callable[[str, str], Any]) -> Callable[..., Any]:
    def score(versions: Any, *columns: Any) -> Any:
        import pyarrow as pa

        distinct = versions.unique().to_pylist()
        if len(distinct) > 1:
            raise ValueError(f"{function.name} takes one model version per query")
        if not any(distinct):
            return pa.nulls(len(versions))
        method = getattr(load(function.model, distinct[0]), function.method)
        return method(*(column.combine_chunks() for column in columns))

    # DuckDB reads the number of arguments from the signature.
    names = [f"argument_{position}" for position in range(len(function.parameters) + 1)]
    signature = Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names])
    score.__signature__ = signature  # type: ignore[attr-defined]
    return score
