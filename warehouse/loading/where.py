"""The rows of a file to take: those of its source's `where`, and a journal's raised alarms."""

from collections.abc import Callable

import duckdb
import polars as pl

from warehouse.errors import UserError
from warehouse.loading.cells import as_text, is_among
from warehouse.loading.columns import Columns
from warehouse.settings.source import Source


def is_wanted(
    source: Source, columns: Columns, cells: pl.DataFrame, numbers: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    def column(name: str) -> pl.Series:
        if (at := columns.find(name)) is None:
            raise UserError(f"where: {columns.problems[-1]}")
        return cells[str(at)]

    if isinstance(source.where, str):
        tests = [_by_sql(source.where, column, numbers, cells["line"])] if source.where else []
    else:
        tests = [
            is_among(column(name), wanted if isinstance(wanted, tuple) else [wanted])
            for name, wanted in source.where.items()
        ]
    if columns.raised:
        at, raised = columns.raised
        tests.append(as_text(cells[str(at)]).str.contains(f"(?i)^({raised})$").fill_null(True))
    return pl.select(pl.all_horizontal(map(pl.lit, tests))).to_series()


def _by_sql(
    text: str,
    column: Callable[[str], pl.Series],
    numbers: Callable[[pl.Series], pl.Series],
    lines: pl.Series,
) -> pl.Series:
    """A column is a number where it is compared with one, and otherwise text."""
    import sqlglot
    from sqlglot import exp

    try:
        condition = exp.paren(sqlglot.condition(text, dialect="duckdb"))
        if condition.find(exp.Query):
            raise UserError(f'where = "{text}" may use only the columns of the file.')
        used = {"line": lines}
        for reference in list(condition.find_all(exp.Column)):
            test = reference.find_ancestor(exp.Predicate)
            is_number = (
                test is not None
                and not isinstance(reference.parent, exp.Func)
                and any(value.is_number for value in test.find_all(exp.Literal))
            )
            name = f"c{len(used)}"
            used[name] = (numbers if is_number else as_text)(column(reference.name))
            reference.replace(exp.column(name))
        with duckdb.connect(config={"enable_external_access": False}) as connection:
            rows = connection.from_arrow(pl.DataFrame(used).to_arrow())
            return rows.select(f"{condition.sql('duckdb')} IS true").pl().to_series()
    except (sqlglot.errors.SqlglotError, duckdb.Error) as error:
        raise UserError(f'where = "{text}": {str(error).splitlines()[0]}') from None
