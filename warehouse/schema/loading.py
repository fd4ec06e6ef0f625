"""What the warehouse records about the files that it read."""

from warehouse.schema.table import Column, Table

LOAD_FILES = Table(
    "load_files",
    "One row per file read.",
    (
        Column("path", "VARCHAR", "The file, relative to the folder.", is_required=True),
        Column("table_name", "VARCHAR", "The input table that it feeds."),
        Column("digest", "VARCHAR", "Identifies its content."),
    ),
)
LOAD_REJECTS = Table(
    "load_rejects",
    "One row per row or cell of a file that was not taken.",
    (
        Column("path", "VARCHAR", "The file, relative to the folder.", is_required=True),
        Column("line", "BIGINT", "The line of the file, or the row of the sheet."),
        Column("text", "VARCHAR", "What the file holds there."),
        Column("reason", "VARCHAR", "Why it was not taken."),
    ),
)

TABLES = (LOAD_FILES, LOAD_REJECTS)
