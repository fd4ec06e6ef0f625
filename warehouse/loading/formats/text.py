"""Delimited text. A library splits the cells; this keeps track of lines and of rows that misfit."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv as arrow_csv

from warehouse.errors import UserError
from warehouse.loading.files import Feed
from warehouse.loading.formats import limits, sheet
from warehouse.loading.formats.sheet import Chunk, Extent, Judge, Sheet
from warehouse.loading.formats.stream import Text, count, find_encoding

_DELIMITERS = ",;\t|"
_HEAD_BYTES = 100_000
csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_LINE))


def open_sheets(feed: Feed, judge: Judge) -> list[Sheet]:
    encoding = find_encoding(feed)
    with closing(Text(feed.file, encoding)) as text:
        lines = text.read(_HEAD_BYTES).decode().split("\n", 2 * sheet.HEADER_ROWS)
    lines = lines[: 2 * sheet.HEADER_ROWS]
    if not "".join(lines).strip():
        raise UserError("the file is empty. Export it again or remove it.")
    head = "\n".join(lines)
    found = []
    for delimiter in sorted([d for d in _DELIMITERS if d in head] or ",", key=head.count)[::-1]:
        reader = csv.reader(io.StringIO(head), delimiter=delimiter, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        score, at = sheet.find_header(rows[: sheet.HEADER_ROWS], judge)
        found.append((score, delimiter, rows[at:], ends[at]))
        if score[0]:
            break
    _, delimiter, (names, *rows_below), skipped = max(found, key=lambda one: one[0])
    header = sheet.to_header(names)
    limits.check_columns(len(header))
    widths = [len(row) for row in rows_below if len(row) > 1]
    short = sum(width < len(header) for width in widths)
    reader_ = _Reader(
        feed,
        encoding,
        delimiter,
        skipped,
        width=len(header),
        named_width=len(names),
        usual_width=max(len(header), *Counter(widths or [0]).most_common(1)[0][:1]),
        is_ragged=short >= max(2, len(widths) / 4),
        is_spaced=lines[skipped - 1].count(f"{delimiter} ") >= max(len(header) - 1, 1),
    )
    limits.check_columns(reader_.usual_width)
    opening = "\n".join(lines[skipped:])[:200]
    return [Sheet(header, reader_.chunks, None, delimiter, encoding, lines[: skipped - 1], opening)]


@dataclass(frozen=True)
class _Reader:
    feed: Feed
    encoding: str
    delimiter: str
    skipped: int
    width: int
    named_width: int
    """With the header's unnamed cells at its end."""
    usual_width: int
    """Above `width` where every row ends in a delimiter."""
    is_ragged: bool
    """The exporter leaves off a row's empty last cells."""
    is_spaced: bool

    def chunks(self, extent: Extent) -> Iterator[Chunk]:
        with closing(Text(self.feed.file, self.encoding, extent.start)) as text:
            text.skip(self.skipped - text.lines_read)
            first = text.lines_read + 1
            while block := self._read(text, sheet.CHUNK_BYTES):
                broken: list[tuple[int, str, str]] = []
                block, breaks = self._follow_quotes(block, text, first, broken)
                open_line = text.lines_read + 1
                if extent.is_cut and not block.endswith(b"\n") and open_line not in breaks:
                    last = block.rpartition(b"\n")[2]
                    broken.append((open_line, last.decode(), "the file is cut off in this line"))
                    block = block.removesuffix(last)
                lines = np.arange(first, open_line + (block[-1:] not in b"\n"))
                yield self._split(block, np.delete(lines, np.array(breaks, int) - first), broken)
                first = text.lines_read + 1

    def _read(self, text: Text, size: int) -> bytes:
        block, delimiter = text.read(size), self.delimiter.encode()
        return block.replace(delimiter + b' "', delimiter + b'"') if self.is_spaced else block

    def _follow_quotes(
        self, block: bytes, text: Text, line: int, broken: list[tuple[int, str, str]]
    ) -> tuple[bytes, list[int]]:
        """The block up to the end of a row, and its lines that only continue a quoted cell.

        A line whose quote is never properly closed is taken out, or it would swallow others.
        """
        plain, quoted = _quote_patterns(self.delimiter)
        breaks: list[int] = []
        kept, position, copied = [], 0, 0
        while b'"' in block and (at := plain.match(block, position).end()) < len(block):  # type: ignore[union-attr]
            line += block.count(b"\n", position, at)
            cell = quoted.match(block, at, at + limits.MAX_LINE)
            if not cell and len(block) - at < limits.MAX_LINE:
                block += self._read(text, limits.MAX_LINE)
                cell = quoted.match(block, at, at + limits.MAX_LINE)
            if cell:
                breaks += range(line + 1, line + 1 + cell[0].count(b"\n"))
                line, position = breaks[-1], cell.end()
                continue
            start, row_line = block.rfind(b"\n", 0, at) + 1, line
            while breaks and breaks[-1] == row_line:
                start, row_line = block.rfind(b"\n", 0, start - 1) + 1, breaks.pop() - 1
            position = end if (end := block.find(b"\n", at)) >= 0 else len(block)
            broken.append((row_line, block[start:position].decode(), "a quote is not closed"))
            kept.append(block[copied:start] + b"\n" * (line - row_line))
            copied = position
        return b"".join([*kept, block[copied:]]), breaks

    def _split(
        self, content: bytes, lines: np.ndarray, broken: list[tuple[int, str, str]]
    ) -> Chunk:
        cells = self._split_plain(content, len(lines))
        misfits: dict[int, str] = {}
        if cells is None:
            cells, misfits = self._split_any(content)
        chunk = sheet.to_chunk(cells, np.delete(lines, list(misfits)))
        chunk.broken = broken
        if self.usual_width > self.named_width:
            self._reject_surplus(chunk)
        if misfits:
            self._mend(chunk, {int(lines[at]): text for at, text in misfits.items()})
        return chunk

    def _split_plain(self, content: bytes, row_count: int) -> pl.DataFrame | None:
        """A block with no quotes and rows of one width, which Polars reads in half the time."""
        delimiters = row_count * (self.usual_width - 1)
        if b'"' in content or not 0 < delimiters == count(content, self.delimiter):
            return None
        schema = dict.fromkeys(map(str, range(self.usual_width)), pl.String)
        try:
            cells = pl.read_csv(
                content, has_header=False, separator=self.delimiter, quote_char=None, schema=schema
            )
        except pl.exceptions.PolarsError:  # a long row makes up for a short one
            return None
        return cells if len(cells) == row_count else None

    def _split_any(self, content: bytes) -> tuple[pl.DataFrame, dict[int, str]]:
        """The rows of the usual width, and the text of the others by their place."""
        misfits: dict[int, str] = {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            misfits[row.number - 1] = row.text
            return "skip"

        names = [str(at) for at in range(self.usual_width)]
        cells = pa.table(dict.fromkeys(names, pa.array([], pa.string())))
        if content:
            cells = arrow_csv.read_csv(
                pa.py_buffer(content),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(content) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=cells.schema,
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        return pl.DataFrame(cells), misfits

    def _reject_surplus(self, chunk: Chunk) -> None:
        """A filled cell past the header means that one before it was split, as 1,5 can be."""
        cells = chunk.cells
        own = pl.exclude("line").fill_null("")
        surplus = pl.nth(range(self.named_width, self.usual_width)).str.strip_chars()
        is_split = pl.any_horizontal(surplus != "").fill_null(False)
        reason = f"it has {self.usual_width} cells where the header has {self.width}"
        texts = cells.filter(is_split).select("line", pl.concat_str(own, separator=self.delimiter))
        chunk.broken += texts.with_columns(reason=pl.lit(reason)).rows()
        chunk.cells = cells.filter(~is_split)

    def _mend(self, chunk: Chunk, misfits: dict[int, str]) -> None:
        """Take the rows whose only fault is the number of empty cells at their end."""
        mended = []
        for line, text in misfits.items():
            row = next(csv.reader([text], delimiter=self.delimiter))
            is_short = len(row) < self.width and not (self.is_ragged and len(row) > 1)
            if not "".join(row).strip():
                continue
            if is_short or "".join(row[self.named_width :]).strip():
                reason = f"it has {len(row)} cells where the header has {self.width}"
                chunk.broken.append((line, text, reason))
            else:
                mended.append(
                    {str(at): cell or None for at, cell in enumerate(row)} | {"line": line}
                )
        chunk.cells = pl.concat([chunk.cells, pl.DataFrame(mended, chunk.cells.schema)]).sort(
            "line"
        )


@lru_cache
def _quote_patterns(delimiter: str) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """Text up to a quoted cell that is not closed on its line; and such a cell, whole."""
    inside = rf"[^{re.escape(delimiter)}\n]"
    plain = rf'(?:[^"]++|(?<={inside})"|"(?:[^"\n]++|"")*+")*+'
    quoted = rf'"(?:[^"]++|"")*+"(?= *(?!{inside}))'
    return re.compile(plain.encode()), re.compile(quoted.encode())
