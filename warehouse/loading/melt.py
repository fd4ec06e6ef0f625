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
    texts = pl.col("asset_id", "tag", "quality").cast(pl.String)
    once, others = _sort(pl.concat(r.select(_NAMES).with_columns(texts) for r in long), _NAMES[:2])
    return _to_arrow(once), _to_arrow(others)


def write(readings: pa.Table, path: Path) -> None:
    with path.open("wb") as file:
        pq.write_table(
            readings,
            file,
            row_group_size=_ROW_GROUP,
            use_dictionary=["asset_id", "tag", "value", "quality"],
            column_encoding=dict.fromkeys(["ts", "file_id", "line"], "DELTA_BINARY_PACKED"),
            write_statistics=["asset_id", "tag", "ts", "file_id"],
            store_schema=False,
        )


def _sort(
    rows: pl.DataFrame, series: list[str], splits: bool = True
) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows = rows.with_columns(
        pl.col(name).cast(pl.Enum(rows[name].drop_nulls().unique().sort()))
        for name in (*series, "quality")
    )
    code = np.zeros(len(rows), np.int64)
    for name in series:
        code = code * len(rows[name].dtype.categories) + rows[name].to_physical().to_numpy()  # type: ignore[attr-defined]
    times = rows["ts"].to_physical().to_numpy()
    # Both sorts take linear time: on runs that are in order already, and on small integers.
    order = np.argsort(times, kind="stable")
    order = order[np.argsort(code.astype(np.min_scalar_type(code.max()))[order], kind="stable")]
    is_same = (np.diff(code[order]) == 0) & (np.diff(times[order]) == 0)
    if not splits or not is_same.any():
        return rows[order], rows.clear()
    is_shared = np.append(is_same, False) | np.append(False, is_same)
    return rows[order[~is_shared]], rows[order[is_shared]]


def _melt(rows: pl.DataFrame, tags: Sequence[str]) -> pa.Table:
    """The filled cells of rows that are in the order of asset and time, in the order of the key."""
    own = _to_arrow(rows.select("asset_id", "ts", "quality", "file_id", "line"))
    values = rows.select(map(str, range(len(tags)))).to_numpy(order="fortran").T
    sizes = rows["asset_id"].rle().struct.field("len").to_numpy().astype(np.int32)
    runs = np.repeat(sizes, len(tags))
    starts = np.repeat(np.cumsum(sizes) - sizes, len(tags))
    tag = np.repeat(np.tile(np.arange(len(tags), dtype=np.int32), len(sizes)), runs)
    row = np.arange(len(tag)) - np.repeat(np.cumsum(runs) - runs - starts, runs)
    value = values[tag, row]
    if (is_empty := np.isnan(value)).any():
        tag, row, value = tag[~is_empty], row[~is_empty], value[~is_empty]
    tag_names = pa.DictionaryArray.from_arrays(tag, pa.array(tags, pa.string()), safe=False)
    long = pc.take(own, row, boundscheck=False)
    return long.append_column("tag", tag_names).append_column("value", [value]).select(_NAMES)


def _to_arrow(rows: pl.DataFrame) -> pa.Table:
    table = rows.rechunk().to_arrow()
    text = pa.dictionary(pa.int32(), pa.string())
    fields = [f.with_type(text) if pa.types.is_dictionary(f.type) else f for f in table.schema]
    return table.cast(pa.schema(field.remove_metadata() for field in fields))
