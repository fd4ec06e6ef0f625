"""A PostgreSQL query as DuckDB SQL with the same answer. The steps and their order are here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

from gridvitals.server.dialect import casts, functions, guard, names
from gridvitals.server.dialect.lexer import Statement
from gridvitals.server.dialect.source import Source
from gridvitals.server.dialect.tree import Node, parse, to_sql, transform
from gridvitals.server.errors import TOO_COMPLEX, SqlError

_MAX_EXPANSION = 200_000
_MACRO_FACTOR = 3
_TYPE_SPELLINGS = {
    "numeric": casts.NUMERIC,
    "decimal": casts.NUMERIC,
    "float": "float8",
    "name": "text",
    "jsonb": "json",
}


@dataclass(frozen=True)
class Translation:
    sql: str
    assignments: tuple[tuple[str, str, bool], ...]
    """The calls of `set_config`: name, value, and whether for this transaction only."""


def translate(statement: Statement, source: Source) -> Translation:
    text = respell(statement)
    assignments: list[tuple[str, str, bool]] = []
    written = partial(_written_at, text.encode())
    steps: list[Callable[[Node], Node | None]] = [
        partial(names.name_columns, written),
        partial(names.place_relation, source),
        partial(functions.session_value, source, assignments),
        casts.inexact_in_products,
        partial(casts.rewrite, source),
        partial(functions.rewrite, source, written),
    ]
    query = parse(text)
    for step in steps:
        query = transform(query, step)
    if _expanded_size(query, {}) > _MAX_EXPANSION + 5 * len(text):
        raise SqlError(TOO_COMPLEX, "too many divisions or casts are nested; use a subquery")
    sql = to_sql(query)
    guard.check(sql, source.macros)
    return Translation(sql, tuple(assignments))


def respell(statement: Statement) -> str:
    """Settle what the parser would lose or misread: some type names, `~`, `pg_catalog.`."""
    tokens = list(statement.tokens)
    places = [place for place, token in enumerate(tokens) if token != " "]
    for place, following in pairwise(places):
        if tokens[place] in ("pg_catalog", '"pg_catalog"') and tokens[following] == ".":
            tokens[place] = tokens[following] = ""
    places = [place for place in places if tokens[place]]
    words = ["", *(tokens[place] for place in places), ""]
    for place, before, word, after in zip(places, words, words[1:], words[2:], strict=False):
        is_type = before == "::" or (before == "as" and after in (")", "["))
        if is_type and after != "(":
            tokens[place] = _TYPE_SPELLINGS.get(word, word)
        elif (word, after) == ("character", "varying"):
            tokens[place] = ""
        elif (before, word) == ("character", "varying"):
            tokens[place] = casts.CUT_TEXT if after == "(" else "varchar"
        elif before in ("::", "as") and word in ("varchar", "char", "character") and after == "(":
            tokens[place] = casts.CUT_TEXT
        elif word == "~" and before != "~" and after not in ("~", "*"):
            tokens[place] = f"{functions.SEARCH} "
    return "".join(tokens)


def _written_at(text: bytes, node: Node) -> str:
    """How the client began the expression, such as `extract(` for what is now `date_part`."""
    start = node["query_location"]
    return text[start : start + 80].decode(errors="ignore")


def _expanded_size(tree: Any, known: dict[int, int]) -> int:
    """A macro repeats its arguments, so nesting multiplies work that cannot be interrupted."""
    if isinstance(tree, list):
        return sum(_expanded_size(item, known) for item in tree)
    if not isinstance(tree, dict):
        return 0
    if id(tree) not in known:
        repeats = tree.get("schema") == "pg" and tree["function_name"] != "pg_quotient"
        size = 1 + _expanded_size(list(tree.values()), known)
        known[id(tree)] = size * (_MACRO_FACTOR if repeats else 1)
    return known[id(tree)]
