"""Every place where Spark's SQL would give another answer than DuckDB's, and its cure.

Ibis compiles the transforms, sqlglot translates the views that they read, and both pass through
`to_spark`. DuckDB's meaning is the reference. `tests/spark/test_dialect.py` holds a case for each.
"""

import re
from collections.abc import Callable
from typing import Any

import ibis.expr.operations as ops
import ibis.expr.types as ir
import sqlglot
from ibis.backends.sql.compilers.base import NULL, SQLGlotCompiler
from ibis.backends.sql.compilers.pyspark import PySparkCompiler
from sqlglot import ErrorLevel, exp

_Type = exp.DataType.Type
_WIDER = {
    _Type.UTINYINT: "SMALLINT",
    _Type.USMALLINT: "INT",
    _Type.UINT: "BIGINT",
    _Type.UBIGINT: "DECIMAL(20, 0)",
    _Type.INT128: "BIGINT",  # DuckDB's sum of integers
    _Type.ENUM: "TEXT",
}
_FUNCTIONS = {"epoch_us": "unix_micros", "make_timestamptz": "timestamp_micros"}
"""DuckDB's functions that the transforms declare as builtins."""
_PATTERNS = {
    r"\b": r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))",
    r"\s": r"[\t\n\f\r ]",
    "$": r"\z",
    "(?i)": "(?iu)",
}
"""RE2's meaning in Java's syntax."""
_INFINITY = exp.Var(this="double('Infinity')")


class _Compiler(PySparkCompiler):
    """The differences that only show with the types at hand."""

    __slots__ = ()

    # Ibis's Spark compiler would count NaN as NULL in these four.
    visit_Field = SQLGlotCompiler.visit_Field
    visit_NonNullLiteral = SQLGlotCompiler.visit_NonNullLiteral

    def visit_IsNull(self, op: ops.IsNull, *, arg: Any) -> Any:
        return _call("isnull", arg)

    def visit_NotNull(self, op: ops.NotNull, *, arg: Any) -> Any:
        return _call("isnotnull", arg)

    def visit_Cast(self, op: ops.Cast, *, arg: Any, to: Any) -> Any:
        if op.arg.dtype.is_floating() and to.is_integer():
            arg = _call("bround", arg)
        return super().visit_Cast(op, arg=arg, to=to)

    def visit_Lowercase(self, op: ops.Lowercase, *, arg: Any) -> Any:
        # Java has a second sigma for the end of a word, and keeps the dot of a Turkish I.
        return _call("lower", _call("translate", arg, *map(exp.Literal.string, ("Σİ", "σi"))))

    def visit_RegexSearch(self, op: ops.RegexSearch, *, arg: Any, pattern: Any) -> Any:
        return _call("regexp_like", arg, _java_pattern(op.pattern.value))

    def visit_RegexReplace(self, op: ops.RegexReplace, *, arg: Any, **_: Any) -> Any:
        text = re.sub(r"\\(\d)", r"$\1", op.replacement.value.replace("$", r"\$"))
        pattern = _java_pattern(op.pattern.value)
        return _call("regexp_replace", arg, pattern, exp.Literal.string(text))

    def visit_ScalarUDF(self, op: ops.ScalarUDF, **arguments: Any) -> Any:
        return _call(self.__sql_name__(op), *arguments.values())


def from_ibis(rows: ir.Table) -> exp.Query:
    return _Compiler().to_sqlglot(rows).copy()  # Ibis shares nodes, and the tree will be edited


def from_duckdb(sql: str) -> exp.Query:
    tree = sqlglot.parse_one(sql, read="duckdb")
    query = tree.expression if isinstance(tree, exp.Create) else tree
    return _rewritten(query, _duckdb_only)


def to_spark(query: exp.Query) -> str:
    return _rewritten(query, _same_meaning).sql("spark", unsupported_level=ErrorLevel.RAISE)


def portable(type: str, dialect: str) -> str:
    """A DuckDB type as one that both engines have, in the SQL of either."""
    parsed = exp.DataType.build(type, dialect="duckdb")
    return _rewritten(parsed, _portable_type).sql(dialect)


def _rewritten(tree: Any, rule: Callable[[Any], Any]) -> Any:
    """The tree with `rule` applied from the leaves up. A rule returns None to keep a node."""
    for node in reversed(list(tree.bfs())):
        if (new := rule(node)) is not None:
            if node is tree:
                return new
            node.replace(new)
    return tree


def _duckdb_only(node: exp.Expression) -> exp.Expression | None:
    match node:
        case exp.Explode() if node.expressions:  # unnest(…, recursive := true)
            return _call("inline", node.this)
        case exp.Bracket() if node.expressions[0].is_int:  # NULL past the end, not an error
            return _call("get", node.this, node.expressions[0])
        case exp.Cast() if node.to.is_type(*exp.DataType.INTEGER_TYPES) and node.this != NULL:
            node.set("this", _call("bround", node.this))
    return None


def _same_meaning(node: exp.Expression) -> exp.Expression | None:
    match node:
        case exp.Literal() if node.is_string:
            return _escaped(node.this)
        case exp.Literal() if not node.is_int:  # a decimal would be rounded when divided
            return exp.Var(this=f"{node.this}D")
        case exp.Div() if not _is_never_zero(node.expression.unnest()):
            # Dividing by zero gives an infinity or NaN.
            dividend, divisor = node.this, node.expression
            by_zero = exp.Mul(this=exp.paren(dividend), expression=_INFINITY.copy())
            is_zero = exp.paren(divisor).eq(0)
            return _call("if", is_zero, by_zero, exp.Div(this=dividend, expression=divisor))
        case exp.Mod():
            return _call("try_mod", node.this, node.expression)
        case exp.Anonymous() if node.name.lower() in _FUNCTIONS:
            return _call(_FUNCTIONS[node.name.lower()], *node.expressions)
        case exp.Select():
            _share_windows(node)
    return _portable_type(node)


def _share_windows(select: exp.Select) -> None:
    """Ibis repeats a window wherever its value is used, and Spark would work out each copy."""
    if any(select.args.get(clause) for clause in ("joins", "laterals", "group", "qualify")):
        return
    windows = [w for w in select.find_all(exp.Window) if w.parent_select is select]
    texts = [window.sql("spark") for window in windows]
    if len(set(texts)) == len(texts) or select.is_star:
        return
    names = {text: f"shared_window{number}" for number, text in enumerate(dict.fromkeys(texts))}
    source = select.args["from_"].this
    below = exp.select("*", *(exp.Var(this=f"{text} AS {name}") for text, name in names.items()))
    below.from_(source, copy=False).set("where", select.args.pop("where", None))
    select.from_(below.subquery(source.alias_or_name, copy=False), copy=False)
    for window, text in zip(windows, texts, strict=True):
        window.replace(exp.column(names[text]))


def _portable_type(node: exp.Expression) -> exp.Expression | None:
    if isinstance(node, exp.DataType) and node.this in _WIDER:
        return exp.DataType.build(_WIDER[node.this])
    return None


def _is_never_zero(node: exp.Expression) -> bool:
    if isinstance(node, exp.Nullif):
        return node.expression.sql() == "0"
    text = node.sql()
    return bool(re.fullmatch(r"-?[\d.]+(e[-+]?\d+)?D?", text)) and float(text.rstrip("D")) != 0


def _escaped(text: str) -> exp.Expression | None:
    """sqlglot writes a vertical tab as `\\v`, which Spark reads as the letter."""
    escaped = re.sub(r"[\x00-\x1f'\\$]", lambda found: f"\\u{ord(found[0]):04x}", text)
    return exp.Var(this=f"'{escaped}'") if escaped != text else None


def _java_pattern(pattern: str) -> exp.Literal:
    """In Java `\\b` knows accents, `\\s` the vertical tab, and `$` and `.` more line ends."""

    def translate(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return re.sub(r"\\.", translate, found[0])
        return _PATTERNS.get(found[0], found[0])

    tokens = r"\\.|\[(?:\\.|[^\]])+\]|\$|\(\?i\)"
    return exp.Literal.string("(?d)" + re.sub(tokens, translate, pattern))


def _call(name: str, *arguments: exp.Expression) -> exp.Anonymous:
    return exp.Anonymous(this=name, expressions=list(arguments))
