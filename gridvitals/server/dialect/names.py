"""Names as PostgreSQL has them: of result columns, and of schemas."""

import re
from collections.abc import Callable

from gridvitals.server.dialect.source import Source
from gridvitals.server.dialect.tree import Node, build, text_of, walk
from gridvitals.server.results.types import TYPE_NAMES

_SERIES = {"generate_series", "unnest"}
_BY_TYPE = {
    "CASE_EXPR": "case",
    "ARRAY_CONSTRUCTOR": "array",
    "OPERATOR_COALESCE": "coalesce",
    "GROUPING_FUNCTION": "grouping",
}


def name_columns(written: Callable[[Node], str], node: Node) -> None:
    """`count(*)` is called `count`, and the column of `generate_series(…) AS n` is `n`."""
    if node.get("type") == "SELECT_NODE":
        for column in node["select_list"]:
            if not column["alias"] and column["class"] != "COLUMN_REF" and not _has_star(column):
                column["alias"] = _name(written, column) or _type_name(column) or "?column?"
            if column["class"] == "CONSTANT" and column["value"]["is_null"]:
                column.update(build("NULL::VARCHAR") | {"alias": column["alias"]})
    if node.get("type") == "TABLE_FUNCTION" and not node["column_name_alias"]:
        function = node["function"].get("function_name")
        if function in _SERIES:
            node["column_name_alias"] = [node["alias"] or function]
            node["alias"] = node["alias"] or function


def place_relation(source: Source, node: Node) -> None:
    """Follow the search path, and call `public` by DuckDB's name for it."""
    if node.get("type") == "BASE_TABLE":
        schema, name = node["schema_name"], node["table_name"].lower()
        if not schema:
            found = [known for known in source.search_path if (known, name) in source.relations]
            # Unqualified, it finds `main` by itself, or a WITH query of that name.
            schema = found[0] if found and found[0] != "public" else ""
        if source.relations and schema in ("public", "live"):
            node["schema_name"], node["catalog_name"] = schema.replace("public", "main"), ""
    elif node.get("class") == "COLUMN_REF" and node["column_names"][-3:-2] in (
        ["public"],
        ["live"],
    ):
        node["column_names"] = node["column_names"][-2:]
    elif node.get("schema") == "public":
        node["schema"] = "main"


def _name(written: Callable[[Node], str], node: Node) -> str | None:
    match node["class"]:
        case "COLUMN_REF":
            return node["column_names"][-1]
        case "CAST" | "COLLATE":
            return _name(written, node["child"])
        case "SUBQUERY" if node["subquery_type"] == "SCALAR":
            columns = node["subquery"]["node"].get("select_list", [])
            return columns[0]["alias"] or _name(written, columns[0]) if columns else None
        case "SUBQUERY" if node["subquery_type"] == "EXISTS":
            return "exists"
        case "FUNCTION" | "WINDOW" if not node.get("is_operator"):
            call = re.match(r"(\w+) ?\(", written(node))
            return call[1] if call else node["function_name"]
    return _BY_TYPE.get(node["type"])


def _type_name(node: Node) -> str | None:
    # The parser writes `true` as a cast.
    if node["class"] != "CAST" or text_of(node["child"]) in ("t", "f"):
        return None
    return TYPE_NAMES.get(node["cast_type"]["id"].lower())


def _has_star(column: Node) -> bool:
    """Whether it stands for several columns, as `*` and `max(COLUMNS(*))` do."""
    return column["class"] == "STAR" or any(node.get("columns") is True for node in walk(column))
