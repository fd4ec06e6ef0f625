"""JSON Lines: one object per line. Every key that any line has is a column."""

from collections.abc import Iterator
from contextlib import closing

import duckdb
import polars as pl

from warehouse.errors import UserError
from warehouse.loading.files import Feed
from warehouse.loading.formats import limits, sheet
from warehouse.loading.formats.sheet import Chunk, Extent, Judge, Sheet
from warehouse.loading.formats.stream import Text, find_encoding
from warehouse.quoting import literal

_IS_OBJECT = "CASE WHEN json_valid(text) THEN json_type(text) = 'OBJECT' ELSE false END"


def open_sheets(feed: Feed, judge: Judge) -> list[Sheet]:
    encoding = find_encoding(feed)
    keys: dict[str, None] = {}
    for lines in _blocks(feed, encoding):
        found = lines.query(
            "lines",
            f"""SELECT unnest(keys) FROM (
                    SELECT json_keys(text) AS keys FROM lines WHERE {_IS_OBJECT}
                    GROUP BY keys ORDER BY min(line))""",
        )
        keys |= {name: None for (name,) in found.fetchall()}
        limits.check_columns(len(keys))
    if not keys:
        raise UserError("it is not JSON Lines, which has one whole {…} object on each line.")
    pointers = ", ".join(literal("/" + k.replace("~", "~0").replace("/", "~1")) for k in keys)
    cells = ", ".join(f"cells[{at + 1}]" for at in range(len(keys)))

    def chunks(extent: Extent) -> Iterator[Chunk]:
        for lines in _blocks(feed, encoding):
            split = lines.filter(_IS_OBJECT).select(
                f"line, json_extract_string(text, [{pointers}]) AS cells"
            )
            *columns, numbers = split.order("line").select(f"{cells}, line").to_arrow_table()
            chunk = sheet.to_chunk(columns, numbers.to_numpy())
            broken = lines.filter(f"NOT {_IS_OBJECT}").select("line, text, 'not a JSON object'")
            chunk.broken = broken.fetchall()
            yield chunk

    return [Sheet(sheet.to_header(keys), chunks, encoding=encoding)]


def _blocks(feed: Feed, encoding: str) -> Iterator[duckdb.DuckDBPyRelation]:
    with closing(Text(feed.file, encoding)) as text, duckdb.cursor() as connection:
        first = 1
        while block := text.read(sheet.CHUNK_BYTES):
            lines = pl.DataFrame({"text": block.decode().split("\n")}).with_row_index("line", first)
            yield connection.from_arrow(lines.filter(pl.col("text").str.contains(r"\S")).to_arrow())
            first = text.lines_read + 1
