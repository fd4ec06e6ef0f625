"""What a client's query may contain, judged on the very text that DuckDB is about to run.

The locked configuration keeps DuckDB away from other files, but within it `COPY` would overwrite
the store and some table functions change settings or run other statements. So only one query
passes, and it may only call table functions that are known to be harmless.
"""

import re
from collections.abc import Collection

from gridvitals.server.dialect.tree import parse, walk
from gridvitals.server.errors import FORBIDDEN, SqlError

_TABLE_FUNCTIONS = {"generate_series", "range", "unnest", "json_each", "json_tree"}
_FORBIDDEN_FUNCTIONS = {"json_serialize_plan", "write_log", "nextval"}
_PATH = re.compile(r"[/\\*?]")


def check(sql: str, macros: Collection[str]) -> None:
    for node in walk(parse(sql)):
        if node.get("type") == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "").lower()
            if name not in _TABLE_FUNCTIONS and name not in macros:
                raise SqlError(FORBIDDEN, f"table function {name} does not exist or is not allowed")
        if (name := node.get("function_name", "").lower()) in _FORBIDDEN_FUNCTIONS:
            raise SqlError(FORBIDDEN, f"permission denied for function {name}")
        # DuckDB takes a table's name for a file's if there is no such table.
        for key in ("catalog_name", "schema_name", "table_name"):
            if _PATH.search(node.get(key, "")):
                raise SqlError(FORBIDDEN, f'permission denied for file "{node[key]}"')
