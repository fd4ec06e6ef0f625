"""Parquet. Its numbers and times keep their types."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.loading.files import Feed
from warehouse.loading.formats import limits, sheet
from warehouse.loading.formats.sheet import Chunk, Extent, Judge, Sheet

_CHUNK_CELLS = 4_000_000


def open_sheets(feed: Feed, judge: Judge) -> list[Sheet]:
    with feed.file.open("rb") as stream:
        schema = pq.read_schema(stream)
    limits.check_columns(len(schema))
    names = [
        field.name
        for field in schema
        if (
            not pa.types.is_nested(field.type)
            and "binary" not in str(field.type)
            and not field.name.startswith("__index_level_")
        )
        or pa.types.is_timestamp(field.type)
    ]

    def chunks(extent: Extent) -> Iterator[Chunk]:
        with feed.file.open("rb") as stream:
            first, rows = 1, _CHUNK_CELLS // len(schema)
            for batch in pq.ParquetFile(stream, pre_buffer=False).iter_batches(rows, columns=names):
                yield sheet.to_chunk(batch.columns, np.arange(first, first + len(batch)))
                first += len(batch)

    return [Sheet(sheet.to_header(names), chunks)]
