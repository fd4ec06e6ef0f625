"""Byte strings, one per row, put together from whole columns."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BYTES = pa.large_binary()


def ragged(data: np.ndarray | bytes, sizes: np.ndarray) -> pa.Array:
    """Consecutive stretches of the data, of these sizes."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return pa.Array.from_buffers(
        BYTES, len(sizes), [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    )


def packed(*fields: tuple[str, np.ndarray | int | bytes]) -> pa.Array:
    """For each row the fields, given as NumPy type and values, side by side."""
    count = max(len(values) for _, values in fields if isinstance(values, np.ndarray))
    records = np.empty(count, [("", kind) for kind, _ in fields])
    for name, (_, values) in zip(records.dtype.names or (), fields, strict=True):
        records[name] = values
    offsets = np.arange(count + 1, dtype=np.int64) * records.itemsize
    return pa.Array.from_buffers(BYTES, count, [None, *map(pa.py_buffer, (offsets, records))])


def joined(*pieces: pa.Array | bytes) -> pa.Array:
    """For each row the pieces end to end. A NULL piece adds nothing."""
    arrays = [
        pa.scalar(p, BYTES) if isinstance(p, bytes) else p.cast(BYTES) for p in (*pieces, b"")
    ]
    return pc.binary_join_element_wise(*arrays, null_handling="replace")


def sizes(values: pa.Array) -> np.ndarray:
    """The length of each value as the protocol states it, where NULL is -1."""
    return pc.binary_length(values).fill_null(-1).to_numpy()


def contents(values: pa.Array) -> memoryview:
    """All the values end to end, without a copy."""
    _, offsets, data = values.buffers()
    start, end = np.frombuffer(offsets, np.int64)[[values.offset, values.offset + len(values)]]
    return memoryview(data or b"")[start:end]


def null_like(original: pa.Array, values: pa.Array) -> pa.Array:
    return pc.if_else(original.is_valid(), values, None) if original.null_count else values


def regrouped(lists: pa.Array, elements: pa.Array, separator: bytes) -> pa.Array:
    """For each list its elements, which are given flattened, with the separator between them."""
    offsets = np.append(0, pc.list_value_length(lists).fill_null(0).to_numpy().cumsum())
    groups = pa.LargeListArray.from_arrays(offsets, elements.cast(BYTES))
    return pc.binary_join(groups, pa.scalar(separator, BYTES))
