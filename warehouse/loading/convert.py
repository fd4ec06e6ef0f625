"""From cells to typed rows. Each row comes out as a row, is rejected, or is counted as skipped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import polars as pl

from warehouse.loading import repeated_hour
from warehouse.loading.cells import is_among
from warehouse.loading.dialect import Dialect
from warehouse.loading.rows import Rows
from warehouse.loading.staging import Piece
from warehouse.loading.tally import Tally
from warehouse.loading.where import is_wanted


def convert(dialect: Dialect, chunks: Iterable[pl.DataFrame], tally: Tally) -> Iterator[Piece]:
    """`chunks` have the file's columns by position, `file_id` and `line`."""
    undecided = []
    for chunk in chunks:
        cells = _wanted(dialect, _without_blank_lines(chunk), tally)
        if cells.is_empty():
            continue
        rows, times = Rows(dialect, cells, tally).typed()
        if times is not None:
            rows, repeated = repeated_hour.set_aside(rows, times)
            undecided += [repeated] if len(repeated) else []
        yield from _pieces(dialect, rows)
    if undecided:
        series = [name for name in ("asset_id", "tag") if name in undecided[0].columns]
        is_sampled = dialect.table.name == "readings"
        rows = repeated_hour.resolve(pl.concat(undecided), series, is_sampled)
        yield from _pieces(dialect, rows)


def _without_blank_lines(cells: pl.DataFrame) -> pl.DataFrame:
    is_empty = [
        pl.col(name).str.strip_chars().fill_null("") == ""
        if kind == pl.String
        else pl.col(name).is_null()
        for name, kind in cells.drop("file_id", "line").schema.items()
    ]
    if not cells.select(is_empty[0].any()).item():
        return cells
    return cells.filter(~pl.all_horizontal(is_empty))


def _wanted(dialect: Dialect, cells: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    source, places = dialect.source, cells.select("file_id", "line")
    tally.count("rows_read", cells["file_id"], dialect.width)
    if source.missing:
        cells = cells.with_columns(
            pl.when(~is_among(column, source.missing)).then(column.name)
            for column in cells.drop(places.columns)
        )
    if not (source.where or dialect.columns.raised) or cells.is_empty():
        return cells

    def numbers(column: pl.Series) -> pl.Series:
        return dialect.numbers.read(column.to_frame(), places).to_series()

    wanted = is_wanted(source, dialect.columns, cells, numbers)
    tally.count("rows_skipped", cells["file_id"].filter(~wanted), dialect.width)
    return cells.filter(wanted)


def _pieces(dialect: Dialect, rows: pl.DataFrame) -> Iterator[Piece]:
    rows = (rows if rows["is_kept"].all() else rows.filter("is_kept")).drop("is_kept")
    if not dialect.columns.tags:
        yield Piece(rows)
    by_asset: dict[str | None, dict[str, str]] = defaultdict(dict)
    for at, (asset, tag) in dialect.columns.tags.items():
        by_asset[asset][tag] = str(at)
    for asset, places in by_asset.items():
        tags = tuple(sorted(places))
        asset_id = pl.col("asset_id") if asset is None else pl.lit(asset).alias("asset_id")
        values = (pl.col(places[tag]).alias(str(at)) for at, tag in enumerate(tags))
        yield Piece(rows.select(asset_id, "ts", "quality", "file_id", "line", *values), tags)
