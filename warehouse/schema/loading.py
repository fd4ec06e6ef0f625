"""What the warehouse records about the files that it read."""

from dataclasses import replace

from warehouse.schema import inputs
from warehouse.schema.table import ASSET_ID, Column, Table

_FILE_ID = Column("file_id", "INTEGER", "Counts up; a later file's rows replace an earlier's.")
_PATH = Column("path", "VARCHAR", "The file, relative to the folder.", is_required=True)
_SHEET = Column("sheet", "VARCHAR", "The workbook's sheet.")
_TABLE = Column("table_name", "VARCHAR", "The input table.")
_LOADED_AT = Column("loaded_at", "TIMESTAMPTZ", "When the file was read.")
_REJECT = (
    Column("line", "INTEGER", "The line on which the row starts, or the row of the sheet."),
    Column("column_name", "VARCHAR", "The file's column, where one cell was not taken."),
    Column("text", "VARCHAR", "The row or the cell."),
    Column("reason", "VARCHAR", "Why it was not taken."),
    Column(
        "row_count",
        "INTEGER",
        "Its share of `rows_rejected`: 1, or the number of tags for a whole line of a wide file, "
        "or 0 for an optional cell of a row that was loaded without it.",
    ),
)

LOAD_FILES = Table(
    "load_files",
    "One row per version of a file, sheet and table fed. A wide file counts one row per cell.",
    (
        _FILE_ID,
        _PATH,
        _SHEET,
        _TABLE,
        Column("status", "VARCHAR", "`loaded`, `forgotten`, or `unused` if it feeds no table."),
        _LOADED_AT,
        Column("size_bytes", "BIGINT", "The file's size."),
        Column("digest", "VARCHAR", "SHA-256 of the file."),
        Column("read_as", "VARCHAR", "The encoding and the conventions that were found in it."),
        Column("unused_columns", "VARCHAR", "Its columns that feed nothing."),
        Column("first_ts", "TIMESTAMPTZ", "Its earliest time."),
        Column("last_ts", "TIMESTAMPTZ", "Its latest time."),
        Column("rows_read", "BIGINT", "Rows that are not blank: the sum of the next four."),
        Column("rows_loaded", "BIGINT", "Rows that are in the table now."),
        Column("rows_repeated", "BIGINT", "Rows that say the same as one that was loaded."),
        Column("rows_rejected", "BIGINT", "Rows in `load_rejects`: unreadable, bad or replaced."),
        Column(
            "rows_skipped", "BIGINT", "Rows left out by `where`, and a wide file's empty cells."
        ),
    ),
)
LOAD_REJECTS = Table(
    "load_rejects",
    "One row per row or cell that was not taken, or that a later row with other values replaced.",
    (_FILE_ID, _PATH, _SHEET, _TABLE, *_REJECT),
)
UNREGISTERED_ASSETS = Table(
    "unregistered_assets",
    "One row per asset and table with events whose asset is not in the register, if there is one.",
    (
        ASSET_ID,
        _TABLE,
        Column("row_count", "BIGINT", "Its rows in that table. They are kept and used."),
    ),
    key=("asset_id", "table_name"),
)
FILES = Table(
    "internal.files",
    "`load_files`, with what is needed to tell whether a file must be read again.",
    (
        *LOAD_FILES.columns,
        Column("rows_replaced", "BIGINT", "Replaced rows; not in `rows_rejected` here."),
        Column("mapping", "VARCHAR", "The source's settings, as JSON."),
        Column("timezone", "VARCHAR", "The zone that its local times were read in."),
        Column("opening", "VARCHAR", "The start of its first row, to recognise a cut-off copy."),
    ),
    key=("file_id",),
    rules=(
        "rows_read = rows_loaded + rows_repeated + rows_replaced + rows_rejected + rows_skipped",
    ),
)
REJECTS = Table(
    "internal.rejects",
    "The rows and cells that were not taken when their file was read.",
    (_FILE_ID, _LOADED_AT, *_REJECT),
    key=("file_id", "line", "column_name"),
    is_series=True,
    time="loaded_at",
)


def _shadow(table: Table) -> Table:
    columns = (
        *table.visible,
        *(replace(column, is_hidden=False) for column in inputs.ORIGIN),
        Column("outcome", "VARCHAR", "`loaded`, `repeated` or `replaced`."),
        Column("by_file_id", "INTEGER", "The file of the row that replaced it."),
        Column("by_line", "INTEGER", "That row's line."),
    )
    holds = "that are repeated or replaced" if table.is_series else "ever read"
    return replace(
        table,
        name=f"internal.{table.name}_shadow",
        description=f"The rows of `{table.name}` {holds}, from which `forget` restores it.",
        columns=columns,
        key=(*table.key, "file_id", "line"),
        is_open=False,
    )


SHADOWS = {table.name: _shadow(table) for table in inputs.TABLES}

TABLES = (LOAD_FILES, LOAD_REJECTS, UNREGISTERED_ASSETS, FILES, REJECTS, *SHADOWS.values())
