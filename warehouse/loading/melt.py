"""Readings in the order of their key, and as a file of the store.

A wide file is sorted while it is still wide, so that its cells are only moved and never compared.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.loading.staging import Piece
from warehouse.schema.inputs import READINGS

_NAMES = [column.name for column in READINGS.columns]
_TEXT = pa.dictionary(pa.int32(), pa.string())
_SCHEMA = pa.schema(
    pa.field(name, kind, nullable=name == "quality")
    for name, kind in zip(
        _NAMES,
        [_TEXT, _TEXT, pa.timestamp("us", "UTC"), pa.float64(), _TEXT, pa.int32(), pa.int32()],
        strict=True,
    )
)
_ROW_GROUP = 122_880


def sorted_readings(pieces: Sequence[Piece]) -> tuple[pa.Table, pa.Table]:
    """The readings whose key occurs once, in its order; and the others."""
    if len(pieces) == 1 and (tags := pieces[0].tags):
        once, others = _sort(pieces[0].rows, ["asset_id"])
        return _melt(once, tags), _melt(others, tags)
    long = [
        pl.DataFrame(_melt(_sort(p.rows, ["asset_id"], False)[0], p.tags)) if p.tags else p.rows
        for p in pieces
    ]
    texts = pl.col("asset_id", "tag", "quality").cast(pl.Categorical)
    once, others = _sort(pl.concat(r.select(_NAMES).with_columns(texts) for r in long), _NAMES[:2])
    return _to_arrow(once), _to_arrow(others)


def write(readings: pa.Table, path: Path) -> None:
    # Values of few digits take half the space in a dictionary. Others only make it slow to fill.
    sample = readings["value"][:_ROW_GROUP]
    is_coarse = pc.count_distinct(sample).as_py() < len(sample) / 10
    with path.open("wb") as file:
        pq.write_table(
            readings,
            file,
            row_group_size=_ROW_GROUP,
            max_rows_per_page=_ROW_GROUP,
            write_batch_size=_ROW_GROUP,
            compression="lz4",
            use_dictionary=["asset_id", "tag", "quality", "outcome", *["value"] * is_coarse],
            column_encoding=dict.fromkeys(["ts", "file_id", "line"], "DELTA_BINARY_PACKED"),
            write_statistics=["asset_id", "tag", "ts", "value", "file_id"],
            store_schema=False,
        )


def _sort(
    rows: pl.DataFrame, series: list[str], splits: bool = True
) -> tuple[pl.DataFrame, pl.DataFrame]:
    code = np.zeros(len(rows), np.int64)
    for name in series:
        ranks, names = _ranked(rows[name])
        code = code * len(names) + ranks
    code = code.astype(np.min_scalar_type(code.max()))
    times = rows["ts"].to_physical().to_numpy()
    # A stable sort of small integers takes linear time, and most files need no other.
    order = np.argsort(code, kind="stable")
    is_one_series = np.diff(code[order]) == 0
    steps = np.diff(times[order])
    if (is_one_series & (steps < 0)).any():
        order = np.argsort(times, kind="stable")
        order = order[np.argsort(code[order], kind="stable")]
        steps = np.diff(times[order])
    is_same = is_one_series & (steps == 0)
    if not splits or not is_same.any():
        return rows[order], rows.clear()
    is_shared = np.append(is_same, False) | np.append(False, is_same)
    return rows[order[~is_shared]], rows[order[is_shared]]


def _ranked(texts: pl.Series) -> tuple[np.ndarray, pa.Array]:
    """Each cell's place among the sorted distinct texts, and those. An empty cell's is any."""
    distinct = texts.drop_nulls().unique()
    distinct = distinct[distinct.cast(pl.String).arg_sort()]
    codes = distinct.to_physical().to_numpy()
    ranks = np.zeros(codes.max(initial=0) + 1, np.int32)
    ranks[codes] = np.arange(len(codes))
    names = distinct.cast(pl.String).to_arrow().cast(pa.string())
    return ranks.take(texts.to_physical().fill_null(0).to_numpy()), names


def _melt(rows: pl.DataFrame, tags: Sequence[str]) -> pa.Table:
    """The filled cells of rows that are in the order of asset and time, in the order of the key."""
    if rows.is_empty():
        return _SCHEMA.empty_table()
    sizes = rows["asset_id"].to_physical().rle().struct.field("len")
    # Assets with as many rows as the one before them, as sampled ones have, are moved together.
    groups = sizes.rle().struct.unnest().rows()

    def spread(cells: np.ndarray) -> np.ndarray:
        """Cells by tag and row, either of which may be left out, by asset, tag and time."""
        wide = np.broadcast_to(cells, (len(tags), len(rows)))
        long, start = np.empty((len(rows), len(tags)), cells.dtype), 0
        for assets, size in groups:
            end = start + assets * size
            by_asset = wide[:, start:end].reshape(len(tags), assets, size).swapaxes(0, 1)
            long[start:end].reshape(by_asset.shape)[:] = by_asset
            start = end
        return long.ravel()

    def repeated(own: pa.Array) -> pa.Array:
        if own.null_count == len(own):
            return pa.nulls(len(rows) * len(tags), own.type)
        if own.type != _TEXT:
            return pa.array(spread(own.to_numpy()), own.type)
        is_null = spread(own.is_null().to_numpy(False)) if own.null_count else None
        codes = spread(own.indices.fill_null(0).to_numpy())
        return pa.DictionaryArray.from_arrays(codes, own.dictionary, is_null, safe=False)

    value = spread(rows.select(map(str, range(len(tags)))).to_numpy(order="fortran").T)
    tag = spread(np.arange(len(tags), dtype=np.int32)[:, None])
    columns = {
        "value": value,
        "tag": pa.DictionaryArray.from_arrays(tag, pa.array(tags), safe=False),
    }
    long = pa.table(
        [columns[name] if name in columns else repeated(_column(rows[name])) for name in _NAMES],
        schema=_SCHEMA,
    )
    return long.filter(~is_empty) if (is_empty := np.isnan(value)).any() else long


def _to_arrow(rows: pl.DataFrame) -> pa.Table:
    return pa.table([_column(rows[name]) for name in _NAMES], schema=_SCHEMA)


def _column(cells: pl.Series) -> pa.Array:
    if cells.dtype != pl.Categorical:
        return cells.to_arrow()
    if cells.null_count() == len(cells):
        return pa.nulls(len(cells), _TEXT)
    ranks, names = _ranked(cells)
    is_null = cells.is_null().to_numpy() if cells.has_nulls() else None
    return pa.DictionaryArray.from_arrays(ranks, names, is_null, safe=False)
