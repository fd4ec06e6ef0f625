"""DuckDB's own syntax tree. Its parser descends from PostgreSQL's, and is the one that counts."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeAlias

from gridvitals.server.errors import READ_ONLY, SYNTAX, UNSUPPORTED, SqlError
from gridvitals.server.scratch import scratch
from warehouse.quoting import literal

Node: TypeAlias = dict[str, Any]

_WRITES = ("Only SELECT statements", "SELECT INTO", "A CTE needs a SELECT", "SELECT locking")


def parse(sql: str) -> Node:
    """The tree of one query. Any other statement, or more than one, is an error."""
    parsed = json.loads(_call("json_serialize_sql", sql))
    if parsed["error"]:
        message = parsed["error_message"]
        if message.startswith(_WRITES):
            raise SqlError(READ_ONLY, "the warehouse is read-only: only queries can run")
        raise SqlError(SYNTAX if parsed["error_type"] == "parser" else UNSUPPORTED, message)
    if len(parsed["statements"]) != 1:
        raise SqlError(SYNTAX, "expected one query")
    return parsed["statements"][0]


def to_sql(query: Node) -> str:
    return _call("json_deserialize_sql", json.dumps({"error": False, "statements": [query]}))


def walk(tree: Any) -> Iterator[Node]:
    """Every node, once even if rewriting has put it in several places."""
    pending, seen = [tree], set()
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict) and id(item) not in seen:
            seen.add(id(item))
            yield item
            pending += item.values()


def transform(tree: Any, rewrite: Callable[[Node], Node | None]) -> Any:
    """A copy in which `rewrite` has replaced nodes, children first. None keeps a node."""
    if isinstance(tree, list):
        return [transform(item, rewrite) for item in tree]
    if not isinstance(tree, dict):
        return tree
    node = {key: transform(value, rewrite) for key, value in tree.items()}
    new = rewrite(node)
    if new is None:
        return node
    return new | {"alias": node["alias"]} if "alias" in node else new


def build(template: str, *arguments: Node) -> Node:
    """An expression from its SQL, with the arguments in the place of `$1`, `$2` and so on."""

    def fill(node: Node) -> Node | None:
        is_slot = node.get("class") == "PARAMETER"
        return arguments[int(node["identifier"]) - 1] if is_slot else None

    return transform(_template(template), fill)


def expression(sql: str) -> Node:
    return parse(f"SELECT {sql}")["node"]["select_list"][0]


def constant(value: str | None) -> Node:
    if value is None:
        return build("NULL")
    node = build("''")
    node["value"]["value"] = value
    return node


def text_of(node: Node) -> str | None:
    """The value of a string constant; None for any other expression."""
    if node.get("class") == "CAST" and node["cast_type"]["id"] == "VARCHAR":
        return text_of(node["child"])
    if node.get("class") == "CONSTANT" and node["value"]["type"]["id"] == "VARCHAR":
        return node["value"]["value"]
    return None


_template = cache(expression)


def _call(function: str, argument: str) -> str:
    with scratch() as cursor:
        return cursor.execute(f"SELECT {function}({literal(argument)})").fetchall()[0][0]
