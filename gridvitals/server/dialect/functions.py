"""Functions and operators, where DuckDB differs from PostgreSQL. See also `postgres.sql`."""

import re
from collections.abc import Callable

from gridvitals.server import DATABASE, USER
from gridvitals.server.dialect import time_formats
from gridvitals.server.dialect.casts import NUMERIC, is_bare_numeric
from gridvitals.server.dialect.source import Source
from gridvitals.server.dialect.tree import (
    Node,
    build,
    constant,
    expression,
    text_of,
    transform,
    walk,
)
from gridvitals.server.errors import UNSUPPORTED, SqlError

_SESSION_WORDS = {
    "current_user": USER,
    "current_role": USER,
    "session_user": USER,
    "user": USER,
    "current_catalog": DATABASE,
    "current_database": DATABASE,
}
SESSION_FUNCTIONS = {"version", "current_setting", "set_config", "pg_backend_pid", "current_schema"}

SEARCH = "~@"
"""Stands in for `~`, which DuckDB's parser would turn into a match of the whole text."""

_RENAMED = {
    "every": "bool_and",
    "regexp_like": "regexp_matches",
    "json_build_object": "json_object",
    "jsonb_build_object": "json_object",
    "json_agg": "json_group_array",
    "jsonb_agg": "json_group_array",
}
_LIKE = {"~~": "like", "!~~": "not_like", "~~*": "ilike", "!~~*": "not_ilike"}
_TEMPLATES = {
    (SEARCH, 1): "~$1",
    (SEARCH, 2): "regexp_matches($1, $2)",
    (f"!{SEARCH}", 2): "NOT regexp_matches($1, $2)",
    ("~*", 2): "regexp_matches($1, $2, 'i')",
    ("!~*", 2): "NOT regexp_matches($1, $2, 'i')",
    ("lpad", 2): "lpad($1, $2, ' ')",
    ("rpad", 2): "rpad($1, $2, ' ')",
    ("sign", 1): "sign($1)::DOUBLE",
    ("current_timestamp", 1): "now()",
    ("date_trunc", 3): "timezone($3, date_trunc($1, timezone($3, $2::TIMESTAMPTZ)))",
}
_OF_ARGUMENT_TYPE = {"min", "max", "avg", "lag", "lead", "first_value", "last_value", "pg_quotient"}
# PostgreSQL counts these hours west, and DuckDB east.
_POSIX_ZONE = re.compile(r"(?i)(?:UTC|GMT)?([-+]\d\d?)(:\d\d)?")
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_FRACTIONS = {"second": 1e6, "seconds": 1e6, "millisecond": 1e3, "milliseconds": 1e3}


def session_value(
    source: Source, assignments: list[tuple[str, str, bool]], node: Node
) -> Node | None:
    """What only the server knows, such as `current_user`, as a constant."""
    name = node.get("function_name")
    if node.get("class") == "COLUMN_REF" and len(node["column_names"]) == 1:
        name = node["column_names"][0]
        if name in _SESSION_WORDS or name == "current_schema":
            node["alias"] = node["alias"] or name
        else:
            return None
    arguments = node.get("children", [])
    match name, [text_of(argument) for argument in arguments]:
        case str(), [] if name in _SESSION_WORDS:
            return constant(_SESSION_WORDS[name])
        case "current_schema", []:
            return constant(next(iter(source.search_path), None))
        case "version", []:
            return constant(f"PostgreSQL {source.setting('server_version')}")
        case "pg_backend_pid", []:
            return expression(str(source.process_id))
        case "current_setting", [str(setting), *_]:
            return constant(source.setting(setting))
        case "set_config", [str(setting), str(value), _]:
            is_local = text_of(arguments[2].get("child", arguments[2])) in ("t", "true")
            assignments.append((setting, value, is_local))
            return constant(value)
        case "current_setting" | "set_config", _:
            raise SqlError(UNSUPPORTED, f"{name} takes constants only")
    return None


def rewrite(source: Source, written: Callable[[Node], str], node: Node) -> Node | None:
    if node.get("type") == "TABLE_FUNCTION" and node["function"].pop("is_series", False):
        node["function"] = node["function"]["children"][0]
    if node.get("class") not in ("FUNCTION", "WINDOW") or node["schema"] not in ("", "main"):
        return None
    name, arguments = node["function_name"], node["children"]
    if template := _TEMPLATES.get((name, len(arguments))):
        return build(template, *arguments)
    match name, arguments:
        case "/", [a, b]:
            return build("pg.pg_quotient($1, $2, $3)", _kind(a), a, _divisor(a, b))
        case "%" | "mod", [a, b]:
            return build("$1 % $2", a, _divisor(a, b))
        case "sum", [x]:
            node["children"] = [build("pg.pg_summand($1, $2)", _kind(x), x)]
        case "-", [a, b] if source.time_zone != "UTC" and b["class"] != "CONSTANT":
            return build("pg.pg_minus($1, $2, $3)", _kind(b), a, b)
        case "generate_series", [first, last, *step]:
            if not step or step[0]["class"] != "CONSTANT" or text_of(step[0]):
                node["children"] = [_like(first, last), _like(last, first), *map(_interval, step)]
            return build("unnest($1)", node) | {"is_series": True}
        case "round" | "trunc", [x, *_] if not is_bare_numeric(x) and _is_numeric(x):
            arguments[0] = build(f"$1::{NUMERIC}", x)
        case "round" | "trunc", [x, *_] if not is_bare_numeric(x):
            arguments[0] = build("pg.pg_real($1, $2)", _kind(x), x)
        case "corr" | "regr_slope" | "regr_intercept", _:
            return build("nullif($1, 'NaN'::DOUBLE)", node)
        case "||", [_, _] if any(map(_is_null_text, arguments)):
            return build("$1::VARCHAR", node)  # DuckDB would report an integer
        case "||", [_, _] if any(text_of(part) is not None for part in arguments):
            node["children"] = [_as_text(part) for part in arguments]
        case "concat" | "concat_ws", _:
            node["children"] = [_as_text(part) for part in arguments]
        case "format", [pattern, *values] if re.search("%[sIL]", text_of(pattern) or ""):
            texts = [build("concat($1)", _as_text(value)) for value in values]
            return node | {"function_name": "printf", "children": [pattern, *texts]}
        case _, [x, pattern] if name in _LIKE and "\\" in (text_of(pattern) or "\\"):
            return build(rf"{_LIKE[name]}_escape($1, $2, '\')", x, pattern)
        case "regexp_full_match", [x, pattern] if not written(node).startswith(name):
            return build(
                "regexp_full_match($1, $2)", x, constant(_similar(_pattern(name, pattern)))
            )
        case "substring", [x, pattern] if regex := text_of(pattern):
            group = int(bool(re.search(r"(?<!\\)\((?!\?)", regex)))
            found = f"CASE WHEN regexp_matches($1, $2) THEN regexp_extract($1, $2, {group}) END"
            return build(found, x, pattern)
        case "substring" | "substr", [_, start, *_] if not _is_positive(start):
            node["schema"], node["function_name"] = "pg", "pg_substr"
        case "timezone", [zone, _] if offset := _POSIX_ZONE.fullmatch(text_of(zone) or ""):
            if offset[2] not in (None, ":00"):
                raise SqlError(UNSUPPORTED, f'use a name for the time zone "{offset[0]}"')
            arguments[0] = constant(f"Etc/GMT{int(offset[1]):+d}")
        case "date_part", [part, time] if unit := text_of(part):
            return _date_part(source, unit.lower(), time)
        case "date_trunc", [unit, time] if _is_date(time):
            arguments[1] = build("$1::TIMESTAMPTZ", time)
        case "date_trunc", [unit, time] if source.time_zone == "UTC":
            if seconds := _SECONDS.get((text_of(unit) or "").lower()):
                return build(f"pg.pg_utc_floor($2, $1, {seconds * 10**6}, $2)", unit, time)
            return build("pg.pg_utc_trunc($2, $1, $2)", unit, time)
        case "to_char", [time, pattern]:
            written_out = expression(time_formats.to_char(_pattern(name, pattern)))
            return transform(written_out, lambda n: time if n.get("class") == "PARAMETER" else None)
        case "to_date" | "to_timestamp", [text, pattern]:
            format = constant(time_formats.strptime_format(_pattern(name, pattern)))
            target = "DATE" if name == "to_date" else "TIMESTAMPTZ"
            return build(f"strptime($1, $2)::{target}", text, format)
        case _ if name in _RENAMED:
            node["function_name"] = _RENAMED[name]
        case _ if name in source.shims:
            node["schema"] = "pg"
    return None


def _divisor(a: Node, b: Node) -> Node:
    is_safe = (
        b.get("function_name") == "nullif" and b["children"][-1].get("value", {}).get("value") == 0
    )
    if is_safe or (b["class"] == "CONSTANT" and b["value"].get("value") not in (0, "0")):
        return b
    return build("pg.pg_divisor($1, $2)", a, b)


def _kind(node: Node) -> Node:
    """An expression of the same type without aggregates, whose types DuckDB finds too late."""
    name, arguments = node.get("function_name"), node.get("children", [])
    if name in ("count", "count_star", "row_number", "rank"):
        return build("0::BIGINT")
    if name == "sum" and arguments[0].get("function_name") == "pg_summand":
        return build("$1 * 1::BIGINT", arguments[0]["children"][0])
    if name in _OF_ARGUMENT_TYPE and arguments:
        return _kind(arguments[0])
    if name in ("round", "trunc") and arguments[0].get("function_name") == "pg_real":
        return build("pg.pg_real($1, $1)", arguments[0]["children"][0])
    if name == "pg_minus":
        return build("$1 - $2", _kind(arguments[1]), arguments[0])
    if node["class"] == "CAST":
        return node | {"child": constant(None)}
    if node.get("is_operator") or node["type"] == "OPERATOR_COALESCE":
        return node | {"children": [_kind(argument) for argument in arguments]}
    return node


def _like(bound: Node, other: Node) -> Node:
    """A table function does not give a quoted constant the type of its neighbours."""
    if text_of(bound) is None:
        return bound
    if text_of(other) is None:
        return build("cast_to_type($1, $2)", bound, other)
    return build("$1::TIMESTAMPTZ", bound)


def _interval(step: Node) -> Node:
    return step if text_of(step) is None else build("$1::INTERVAL", step)


def _is_positive(node: Node) -> bool:
    value = node["value"].get("value") if node["class"] == "CONSTANT" else None
    return isinstance(value, int) and value > 0


def _is_date(node: Node) -> bool:
    is_cast = node.get("cast_type", {}).get("id") == "DATE"
    return is_cast or node.get("column_names") == ["current_date"]


def _is_numeric(x: Node) -> bool:
    """Whether PostgreSQL would hold as numeric what DuckDB computes as a float."""
    return any(node.get("was_numeric") or is_bare_numeric(node) for node in walk(x))


def _is_null_text(node: Node) -> bool:
    """Such as a parameter of a statement that is only being described."""
    if node.get("cast_type", {}).get("id") == "VARCHAR":
        return _is_null_text(node["child"])
    return node["class"] == "CONSTANT" and node["value"]["is_null"]


def _as_text(part: Node) -> Node:
    is_text = text_of(part) is not None or part.get("function_name") == "||"
    return part if is_text else build("pg.pg_text($1)", part)


def _date_part(source: Source, unit: str, time: Node) -> Node:
    """Always a float, so that `extract(hour FROM ts) / 6` keeps its fraction."""
    if (
        source.time_zone == "UTC"
        and not unit.startswith("timezone")
        and time["class"] != "CONSTANT"
    ):
        time = build("pg.pg_utc($1, $1)", time)
    if unit in _FRACTIONS:
        return build(f"date_part('microseconds', $1) / {_FRACTIONS[unit]}::DOUBLE", time)
    return build("date_part($1, $2)::DOUBLE", constant(unit), time)


def _pattern(function: str, node: Node) -> str:
    pattern = text_of(node)
    if pattern is None and _is_null_text(node):
        return ""
    if pattern is None:
        raise SqlError(UNSUPPORTED, f"the pattern of {function} must be a constant")
    return pattern


def _similar(pattern: str) -> str:
    """The pattern of SIMILAR TO as a regular expression."""
    swaps = {"%": ".*", "_": ".", ".": r"\.", "^": r"\^", "$": r"\$"}
    return re.sub(r"\\.|\[[^\]]*\]|[%_.^$]", lambda found: swaps.get(found[0], found[0]), pattern)
