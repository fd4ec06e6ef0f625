"""Reading the small tables that people keep by hand: feedback, and the mapping of actions."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from warehouse.errors import UserError
from warehouse.loading.columns import Columns, Header
from warehouse.loading.files import Feed
from warehouse.loading.formats import open_sheets, reading
from warehouse.loading.formats.sheet import Extent
from warehouse.loading.names import key
from warehouse.settings.source import Source

MAX_BYTES = 20_000_000

Row = dict[str, str | None]


def read_rows(
    file: Path, path: str, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[int, Row]]:
    """The line and the named cells of each row, from a text file or a workbook's first sheet."""

    def judge(header: Header) -> Columns:
        columns, names = Columns(header), [*required, *optional]
        present = {key(cell) for cell in header}
        unknown = present - {key(name) for name in names}
        for name in names:
            # An optional column that is misspelt would be lost without a word.
            is_meant = key(name) in present or get_close_matches(key(name), unknown, cutoff=0.85)
            if (is_meant or name in required) and (at := columns.find(name)) is not None:
                columns.mapped[name] = (at,)
        return columns

    if file.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES:,} bytes.")
    feed = Feed(file, path, Source(table="repairs", path=path))
    sheet = open_sheets(feed, judge)[0]
    with reading(feed):
        columns = judge(sheet.header)
        if columns.problems:
            raise UserError(columns.problems[0])
        for chunk in sheet.chunks(Extent()):
            for line, _, reason in chunk.broken:
                raise UserError(f"line {line}: {reason}.")
            for cells in chunk.cells.to_dicts():
                found = {name: cells[str(at)] for name, (at,) in columns.mapped.items()}
                row = {n: None if c is None else str(c).strip() or None for n, c in found.items()}
                if any(row.values()):
                    yield cells["line"], row
