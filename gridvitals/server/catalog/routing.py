"""Which statements are questions about the schema."""

import re

from gridvitals.server.dialect.functions import SESSION_FUNCTIONS
from gridvitals.server.dialect.lexer import Statement, unquote
from gridvitals.server.dialect.tree import parse, walk
from gridvitals.server.errors import UNSUPPORTED, SqlError

_CATALOG_WORD = re.compile(
    r"""pg_\w+ | information_schema | (to_)?reg(class|type|proc|procedure|namespace|role)
      | format_type | (sh)?obj_description | col_description | has_\w+_privilege
      | current_schemas | quote_(ident|literal) | inet_(server|client)_\w+ | txid_\w+""",
    re.VERBOSE,
)


def asks_catalog(statement: Statement, relations: frozenset[tuple[str, str]]) -> bool:
    """The catalog's tables are empty, so nothing that reads the warehouse may go there."""
    names = [unquote(word) for word in statement.words if word[0] != "'"]
    # `pg_catalog.version()` is the session's business, like the other names in that set.
    own = {place for place, name in enumerate(names) if name in SESSION_FUNCTIONS}
    if not any(
        _CATALOG_WORD.fullmatch(name)
        for place, name in enumerate(names)
        if place not in own and not (name == "pg_catalog" and place + 2 in own)
    ):
        return False
    known = {name for _, name in relations} | {"live", "internal"}
    if known.isdisjoint(name.lower() for name in names):
        return True
    try:
        nodes = list(walk(parse(statement.text)))
    except SqlError:
        return False
    local = {entry["key"] for node in nodes for entry in node.get("cte_map", {}).get("map", [])}
    read = [
        (node["schema_name"], node["table_name"].lower())
        for node in nodes
        if node.get("type") == "BASE_TABLE"
        and (node["schema_name"] or node["table_name"] not in local)
    ]
    system = [
        name
        for schema, name in read
        if schema in ("pg_catalog", "information_schema")
        or (name.startswith("pg_") and name not in known)
    ]
    reads_data = len(system) < len(read) or any(node.get("schema") == "live" for node in nodes)
    if reads_data and system:
        raise SqlError(UNSUPPORTED, f"{system[0]} cannot be joined with the warehouse's tables")
    return not reads_data
