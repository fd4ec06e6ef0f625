"""Casts, rows, array constants and the order of NULLs, where DuckDB differs from PostgreSQL."""

import re
from decimal import Decimal

from gridvitals.server.dialect.parameters import array_elements
from gridvitals.server.dialect.source import Source
from gridvitals.server.dialect.tree import Node, build, constant, text_of, walk
from gridvitals.server.results.types import FREE_SCALE

NUMERIC = f"decimal(38,{FREE_SCALE})"
"""Stands in for a bare `numeric`, which DuckDB would round to three places."""
CUT_TEXT = "cut_text"
"""Stands in for `varchar(n)`, whose length DuckDB's parser would drop."""
_TAKE_TIMES = {
    "COMPARE_BETWEEN", "COMPARE_LESSTHAN", "COMPARE_LESSTHANOREQUALTO", "COMPARE_GREATERTHAN",
    "COMPARE_GREATERTHANOREQUALTO",
}  # fmt: skip
_LOOSE_TIME = re.compile(r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d)(:[\d.]+)? ?(Z|[-+]\d\d(?::?\d\d)?)")


def inexact_in_products(node: Node) -> None:
    """A product of such wide decimals would overflow, so there a bare `numeric` is a float."""
    if node.get("function_name") in ("*", "/"):
        for cast in walk(node["children"]):
            if is_bare_numeric(cast) and cast["child"]["class"] != "CONSTANT":
                cast["cast_type"] = build("0::DOUBLE")["cast_type"]
                cast["was_numeric"] = True


def is_bare_numeric(node: Node) -> bool:
    details = node.get("cast_type", {}).get("type_info") or {}
    return (details.get("width"), details.get("scale")) == (38, FREE_SCALE)


def rewrite(source: Source, node: Node) -> Node | None:
    if node.get("class") == "CAST":
        return _cast(source, node)
    if ("class" in node and node["type"] in _TAKE_TIMES) or node.get("schema") == "live":
        for operand in (*node.values(), *node.get("children", ())):
            _complete_time(operand)
    if "class" in node and node["type"] in ("COMPARE_EQUAL", "COMPARE_NOTEQUAL"):
        return _rows_compared(node)
    if node.get("subquery_type") == "ANY":
        return _any(node)
    if node.get("function_name") == "unnest" and len(node["children"]) == 1:
        node["children"] = [_array(node["children"][0]) or node["children"][0]]
    elif node.get("type") == "DESCENDING" and node["null_order"] == "ORDER_DEFAULT":
        node["null_order"] = "NULLS FIRST"
    elif node.get("method") in ("System", "Bernoulli"):
        node["is_percentage"] = True
    elif node.get("class") == "CONSTANT" and node["value"]["type"]["id"] == "HUGEINT":
        return build("$1::DECIMAL(38, 0)", node)
    return None


def _cast(source: Source, node: Node) -> Node | None:
    target, child = node["cast_type"]["id"], node["child"]
    text = text_of(child)
    if (details := node["cast_type"]["type_info"] or {}).get("name") == CUT_TEXT:
        length = constant(str(details["user_type_modifiers"][0].get("value")))
        return build("left(pg.pg_text($1), $2::INTEGER)", child, length)
    if child["class"] != "CONSTANT":
        if is_bare_numeric(node):
            node["child"] = build("pg.pg_digits($1)", child)
        elif target == "VARCHAR":
            return build("pg.pg_text($1)", child)
        elif target == "TIME":
            node["child"] = build("pg.pg_clock($1, $1)", child)
        elif target == "DATE" and source.time_zone == "UTC":
            node["child"] = build("pg.pg_utc($1, $1)", child)
    elif is_bare_numeric(node) and not child["value"]["is_null"]:
        return (_exact(child) or node) | {"was_numeric": True}
    elif target.startswith("TIMESTAMP"):
        _complete_time(child)
    elif target == "LIST":
        node["child"] = _array(child) or child
    elif target == "BLOB" and text is not None and text.startswith("\\x"):
        return build("unhex($1)", constant(text[2:]))
    elif target == "BOOLEAN" and text in ("on", "off"):
        return build(str(text == "on"))
    return None


def _complete_time(node: object) -> None:
    """DuckDB reads an offset only straight after the seconds."""
    if not isinstance(node, dict) or node.get("class") != "CONSTANT":
        return
    if time := _LOOSE_TIME.fullmatch(text_of(node) or ""):
        node["value"]["value"] = f"{time[1]}{time[2] or ':00'}{time[3]}"


def _exact(number: Node) -> Node | None:
    """A constant as a decimal with just the places that it was written with."""
    kind, text = number["value"]["type"]["id"], str(number["value"]["value"])
    if kind == "DECIMAL":
        return number
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", text):
        return None
    whole, _, places = f"{Decimal(text):f}".lstrip("-").partition(".")
    width = len(whole) + len(places)
    return build(f"$1::DECIMAL({width}, {len(places)})" if width <= 38 else "$1::DOUBLE", number)


def _array(node: Node) -> Node | None:
    """`'{a,b}'` as `ARRAY['a', 'b']`."""
    text = text_of(node)
    if text is None or not text.lstrip().startswith("{"):
        return None
    return build("ARRAY[]") | {"children": list(map(constant, array_elements(text)))}


def _rows_compared(node: Node) -> Node | None:
    """`(a, b) = (c, d)` field by field, since in a row DuckDB takes NULL to equal NULL."""
    if any(node[side].get("function_name") != "row" for side in ("left", "right")):
        return None
    left, right = node["left"]["children"], node["right"]["children"]
    if len(left) < 2 or len(left) != len(right):
        return None
    pairs = [node | {"left": a, "right": b, "alias": ""} for a, b in zip(left, right, strict=True)]
    return build("a AND b" if node["type"] == "COMPARE_EQUAL" else "a OR b") | {"children": pairs}


def _any(node: Node) -> Node | None:
    """`= ANY('{a,b}')` as `IN ('a', 'b')`, whose elements take the other side's type."""
    query = node["subquery"]["node"]
    if (
        node["comparison_type"] != "COMPARE_EQUAL"
        or query.get("from_table", {}).get("type") != "EMPTY"
    ):
        return None
    [column, *_] = query["select_list"]
    array = column["children"][0] if column.get("function_name") == "unnest" else {}
    if array.get("type") != "ARRAY_CONSTRUCTOR":
        return None
    if not array["children"]:
        return build("false")
    return build("0 IN (0, 0)") | {"children": [node["child"], *array["children"]]}
