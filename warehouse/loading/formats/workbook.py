"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator
from functools import partial, reduce
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import fastexcel
import numpy as np
import polars as pl

from warehouse.errors import UserError, suggestion
from warehouse.loading.files import Feed
from warehouse.loading.formats import limits, sheet
from warehouse.loading.formats.sheet import Chunk, Extent, Judge, Sheet
from warehouse.loading.names import key


def open_sheets(feed: Feed, judge: Judge) -> list[Sheet]:
    _check_size(feed.file)
    try:
        book = fastexcel.read_excel(feed.file.read_bytes())
        wanted = feed.source.sheet
        names = [name for name in book.sheet_names if wanted is None or key(name) == key(wanted)]
        if not names:
            near = suggestion(wanted or "", book.sheet_names)
            raise UserError(
                f'it has no sheet "{wanted}", only {", ".join(book.sheet_names)}.{near}'
            )
        return [_open(name, _cells(book, name), judge) for name in names]
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise UserError(
            f"it cannot be read as a workbook ({cause}). It may be cut short, or be text under a "
            "workbook's name, which reads when it is renamed to .txt."
        ) from None


def _check_size(file: Path) -> None:
    if not is_zipfile(file):
        return
    with ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(unpacked, file.stat().st_size)
        if unpacked > limits.MAX_WORKBOOK_BYTES:
            raise UserError(f"its unpacked size is over {limits.MAX_WORKBOOK_BYTES:,} bytes.")
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                width = reduce(lambda total, letter: 26 * total + letter - 64, corner[1], 0)
                if width * int(corner[2]) > limits.MAX_SHEET_CELLS:
                    raise UserError(f"a sheet spans over {limits.MAX_SHEET_CELLS:,} cells.")


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    load = partial(book.load_sheet, name, header_row=None, skip_rows=0)
    texts, numbers = load(dtypes="string").to_polars(), load(dtypes="float").to_polars()
    # As text, a number is rounded to nine places.
    return pl.DataFrame(
        pl.select(
            pl.when(text.cast(pl.Float64, strict=False) != number)
            .then(number.cast(pl.String))
            .otherwise(text)
            .alias(text.name)
        ).to_series()
        for text, number in zip(texts, numbers, strict=True)
    )


def _open(name: str, cells: pl.DataFrame, judge: Judge) -> Sheet:
    rows = cells.head(sheet.HEADER_ROWS).rows() or [()]
    trimmed = [row[: len(sheet.to_header(row))] for row in rows]
    _, at = sheet.find_header(trimmed, judge)
    header = sheet.to_header(rows[at])
    limits.check_columns(len(header))

    def chunks(extent: Extent) -> Iterator[Chunk]:
        below = cells.slice(at + 1).get_columns()[: len(header)]
        yield sheet.to_chunk(below, np.arange(at + 2, cells.height + 1))

    preamble = ["\t".join(filter(None, row)) for row in rows[:at]]
    return Sheet(header, chunks, name, preamble=preamble)
