"""The register's further columns. They are kept as text, and typed by all that is loaded."""

import polars as pl

from warehouse.build import Build
from warehouse.loading.cells import NO_VALUE, as_text, is_blank
from warehouse.loading.numbers import Numbers, both_ways
from warehouse.loading.times import Times
from warehouse.quoting import identifier, literal

PREFIX = "+"
"""Keeps an attribute named `line` apart from our own column of that name."""

_SHAPES = {
    # No leading zero and no more digits than a DOUBLE holds: those are ids.
    "DOUBLE": r"[+-]?((0|[1-9]\d{0,14})?\.\d+|0|[1-9]\d{0,14})|-?\d(\.\d+[eE][+-]?|[eE][+-])\d+",
    "TIMESTAMPTZ": r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?\+00:00",
    "BOOLEAN": "(?i)true|false",
}


def standard_text(
    cells: pl.Series, places: pl.DataFrame, numbers: Numbers, times: Times
) -> pl.Series:
    """A column of numbers or dates written in one way, whatever the file's; any other as it is."""
    text = as_text(cells)
    if cells.dtype.is_numeric():
        return text
    distinct = text.unique()
    filled = distinct.filter(~is_blank(distinct)).to_frame("text")
    if filled.is_empty():
        return text

    def is_all(test: pl.Expr) -> bool:
        return all(rows.select(test.all()).item() for rows in (filled.head(20), filled))

    if is_all(pl.coalesce(both_ways(pl.col("text"))).is_not_null()):
        number = numbers.read(text.to_frame(), places).to_series()
        is_rewritten = number.is_not_null() & number.ne_missing(text.cast(pl.Float64, strict=False))
        return as_text(number).zip_with(is_rewritten, text)
    if is_all(pl.col("text").str.contains(r"^(\d{4}[-/.]\d\d?[-/.]\d|\w+[-/. ]\w+[-/., ]+\d{4})")):
        time = times.read(text, places, insists=False)["early"]
        if (time.is_not_null() | is_blank(text)).all():
            return time.dt.to_string("%Y-%m-%d %H:%M:%S%.f+00:00")
    return text


def typed(build: Build, rows: str) -> list[str]:
    """For each attribute of the query `rows`, a SQL expression with its narrowest type."""
    blanks = ", ".join(map(literal, NO_VALUE))
    expressions = []
    for name in build.connection.sql(rows).columns:
        if name.startswith(PREFIX):
            tests = (f"bool_and(regexp_full_match(v, {literal(s)}))" for s in _SHAPES.values())
            cell = identifier(name)
            [fits] = build.query(
                f"""SELECT {", ".join(tests)} FROM (SELECT DISTINCT {cell} AS v FROM ({rows}))
                    WHERE lower(v) NOT IN ({blanks})"""
            )
            kind = next((kind for kind, fit in zip(_SHAPES, fits, strict=True) if fit), None)
            value = f"if(lower({cell}) IN ({blanks}), NULL, try_cast({cell} AS {kind}))"
            expressions.append(f"{value if kind else cell} AS {identifier(name[len(PREFIX) :])}")
    return expressions
