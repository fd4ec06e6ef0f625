"""The warehouse as one DuckDB file, or one of its views as Parquet, CSV or Excel."""

import logging
from collections.abc import Callable
from math import isfinite
from pathlib import Path
from typing import Any

import duckdb

import gridvitals
from gridvitals.output import writing
from warehouse.errors import UserError, suggestion
from warehouse.quoting import identifier, literal, qualified
from warehouse.storage.catalog import relations
from warehouse.storage.folder import Folder

EXCEL_ROWS = 1_048_575  # below the header
EXCEL_CELL_CHARACTERS = 32_767
_NOT_TEXT = {
    *("boolean", "float", "double", "decimal", "date", "timestamp", "timestamp with time zone"),
    *(f"{sign}{size}" for sign in ("", "u") for size in ("tinyint", "smallint", "integer")),
    *("bigint", "ubigint", "hugeint"),
}
# Where the list separator is a semicolon, a spreadsheet sees no quotes in these lines, and starts a
# new cell after a semicolon or a line break.
_FORMULA_START = literal(r"(^|[;\r\n])([\s\x22]*[=+\-@＝＋－＠])")

log = logging.getLogger("gridvitals")


def export(folder: Path, output: Path, view: str | None = None, *, overwrite: bool = False) -> None:
    """Write the format that `output` is named for. One view is by default the worklist."""
    suffix = output.suffix.lower()
    if suffix not in (".duckdb", *_WRITERS):
        raise UserError(f"{output} must end in .duckdb, {', '.join(_WRITERS)}.")
    with (
        gridvitals.connect(folder) as connection,
        writing(Folder(folder), output, overwrite=overwrite) as draft,
    ):
        known = relations(connection)
        if view is not None and view not in known:
            raise UserError(f'There is no table or view "{view}".{suggestion(view, known)}')
        try:
            if suffix == ".duckdb":
                names = [view] if view else [name for name in known if "." not in name]
                _database(connection, sorted(names), draft)
            else:
                _WRITERS[suffix](connection.sql(f"FROM {qualified(view or 'worklist')}"), draft)
        except duckdb.Error as error:
            raise UserError(f"Cannot export to {output}: {error}") from None


def _database(connection: duckdb.DuckDBPyConnection, names: list[str], path: Path) -> None:
    """Each as a plain table with its comments, so that the file needs nothing beside it."""
    comments = connection.sql(
        """SELECT concat(nullif(schema_name, 'main') || '.', table_name), column_name, comment
           FROM (FROM duckdb_columns() UNION ALL BY NAME FROM duckdb_tables()
                 UNION ALL BY NAME SELECT schema_name, view_name AS table_name, comment
                 FROM duckdb_views())
           WHERE comment IS NOT NULL"""
    ).fetchall()
    connection.execute(f"ATTACH {literal(str(path))} AS exported (TYPE duckdb)")
    for name in names:
        log.info("%s", name)
        table = f"exported.main.{identifier(name.rpartition('.')[2])}"
        statements = [f"CREATE TABLE {table} AS FROM {qualified(name)}"]
        for _, column, text in (comment for comment in comments if comment[0] == name):
            subject = f"COLUMN {table}.{identifier(column)}" if column else f"TABLE {table}"
            statements.append(f"COMMENT ON {subject} IS {literal(text)}")
        connection.execute(";".join(statements))
    connection.execute("DETACH exported")


def _parquet(rows: duckdb.DuckDBPyRelation, path: Path) -> None:
    rows.write_parquet(str(path), compression="zstd")


def _csv(rows: duckdb.DuckDBPyRelation, path: Path) -> None:
    """Text that a spreadsheet would run gets a leading apostrophe, in the header too."""

    def inert(text: str) -> str:
        return rf"regexp_replace({text}, {_FORMULA_START}, '\1''\2', 'g')"

    [header] = duckdb.sql(f"SELECT {', '.join(inert(literal(c)) for c in rows.columns)}").fetchall()
    cells = [
        identifier(name) if kind.id in _NOT_TEXT else inert(f"{identifier(name)}::VARCHAR")
        for name, kind in zip(rows.columns, rows.types, strict=True)
    ]
    named = (f"{cell} AS {identifier(name)}" for cell, name in zip(cells, header, strict=True))
    rows.select(", ".join(named)).write_csv(str(path), header=True)


def _excel(rows: duckdb.DuckDBPyRelation, path: Path) -> None:
    from xlsxwriter import Workbook

    [(count,)] = rows.count("*").fetchall()
    if count > EXCEL_ROWS:
        raise UserError(
            f"{count:,} rows do not fit in an Excel sheet, which holds {EXCEL_ROWS:,}. "
            "Export to .parquet or .csv."
        )
    cells = [
        f"{identifier(name)}::{_excel_type(kind)}"
        for name, kind in zip(rows.columns, rows.types, strict=True)
    ]
    options = {"constant_memory": True, "default_date_format": 'yyyy-mm-dd hh:mm:ss "UTC"'}
    with Workbook(path, options | {"tmpdir": str(path.parent), "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        sheet.add_write_handler(float, _write_float)
        sheet.set_column(0, len(cells) - 1, 23)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, count, len(cells) - 1)
        sheet.write_row(0, 0, rows.columns, workbook.add_format({"bold": True}))
        # Row by row is the only way in which XlsxWriter keeps its memory constant.
        result = rows.select(", ".join(cells))
        for number, row in enumerate(iter(result.fetchone, None), 1):
            sheet.write_row(number, 0, row)


def _excel_type(kind: duckdb.sqltypes.DuckDBPyType) -> str:
    if kind.id == "timestamp with time zone":
        return "TIMESTAMP"  # Excel has no zones, and the connection's is UTC
    return str(kind) if kind.id in _NOT_TEXT else "VARCHAR"


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    if len(text) > EXCEL_CELL_CHARACTERS:
        raise UserError(f"Row {row} has a text too long for an Excel cell. Export to .parquet.")
    if text.startswith("<r>"):
        # XlsxWriter would take it for its own rich-text XML, and write it unescaped.
        return sheet.write_rich_string(row, column, "<", "r", text[2:])
    return sheet.write_string(row, column, text, style)


def _write_float(sheet: Any, row: int, column: int, value: float, style: Any = None) -> int:
    if isfinite(value):
        return sheet.write_number(row, column, value, style)
    return sheet.write_string(row, column, str(value))


_WRITERS: dict[str, Callable[[duckdb.DuckDBPyRelation, Path], None]] = {
    ".parquet": _parquet,
    ".csv": _csv,
    ".xlsx": _excel,
}
