"""An empty DuckDB for the server's own small jobs: parsing, and writing values as text."""

from threading import Lock

import duckdb

_lock = Lock()
_database = duckdb.connect(
    config={"threads": 1, "autoinstall_known_extensions": False, "temp_directory": ""}
)


def scratch() -> duckdb.DuckDBPyConnection:
    """A cursor for one thread. No client's statement is ever executed on it."""
    with _lock:
        return _database.cursor()
