"""A column in PostgreSQL's binary format."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg import postgres

from gridvitals.server.results import text
from gridvitals.server.results.buffers import (
    contents,
    joined,
    null_like,
    packed,
    ragged,
    regrouped,
    sizes,
)

_NUMBERS = {"bool": "u1", "int2": "i2", "int4": "i4", "int8": "i8", "float4": "f4", "float8": "f8"}
_DAYS_TO_2000 = 10_957
_GROUPS = 10
"""Groups of four digits on each side of the point, enough for any decimal."""


def encode(values: pa.Array, type_name: str, time_zone: str) -> pa.Array:
    match type_name:
        case _ if kind := _NUMBERS.get(type_name):
            encoded = packed((f">{kind}", _numbers(values, kind)))
        case "date":
            encoded = packed((">i4", _since_2000(_numbers(values, "i4"), _DAYS_TO_2000)))
        case "timestamp" | "timestamptz":
            micros = _numbers(values.cast(pa.timestamp("us"), safe=False), "i8")
            encoded = packed((">i8", _since_2000(micros, _DAYS_TO_2000 * 86_400_000_000)))
        case "time":
            encoded = packed((">i8", _numbers(values, "i8")))
        case "interval":
            layout = [("months", "i4"), ("days", "i4"), ("nanos", "i8")]
            parts = np.frombuffer(values.buffers()[1], layout, len(values), 16 * values.offset)
            encoded = packed(
                (">i8", parts["nanos"] // 1000), (">i4", parts["days"]), (">i4", parts["months"])
            )
        case "numeric":
            encoded = _numerics(text.encode(values, type_name, time_zone).fill_null("0"))
        case "uuid":
            return text.by_duckdb(values, "unhex(replace(x, '-', ''))")
        case "bytea":
            return values
        case _:
            return text.encode(values, type_name, time_zone)
    return null_like(values, encoded)


def encode_arrays(lists: pa.Array, type_name: str, time_zone: str) -> pa.Array:
    elements = encode(lists.flatten(), type_name, time_zone)
    body = regrouped(lists, joined(packed((">i4", sizes(elements))), elements), b"")
    counts = pc.list_value_length(lists).fill_null(0).to_numpy()
    dimensions, has_null = np.sign(counts), int(elements.null_count > 0)
    header = packed((">i4", dimensions), (">i4", has_null), (">i4", postgres.types[type_name].oid))
    bounds = pc.if_else(counts > 0, packed((">i4", counts), (">i4", 1)), None)
    return null_like(lists, joined(header, bounds, body))


def _numbers(values: pa.Array, kind: str) -> np.ndarray:
    return values.cast(pa.from_numpy_dtype(np.dtype(kind))).fill_null(0).to_numpy()


def _since_2000(times: np.ndarray, epoch: int) -> np.ndarray:
    limits = np.iinfo(times.dtype)  # which stand for the infinities
    finite = np.where(times == limits.max, times, times - epoch)
    return np.where(times == -limits.max, limits.min, finite)


def _numerics(written: pa.Array) -> pa.Array:
    """Base-10,000 digits without zeros at either end, after their count, weight, sign and scale."""
    parts = pc.extract_regex(written, r"(?P<sign>-?)(?P<whole>\d*)\.?(?P<places>\d*)")
    sign, whole, places = parts.flatten()
    padded = joined(pc.ascii_lpad(whole, 4 * _GROUPS, "0"), pc.ascii_rpad(places, 4 * _GROUPS, "0"))
    characters = np.frombuffer(contents(padded), np.uint8).reshape(-1, 2 * _GROUPS, 4)
    digits = (characters - ord("0")) @ np.array([1000, 100, 10, 1])
    is_started = digits.cumsum(axis=1) > 0
    is_kept = is_started & (digits[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    counts = is_kept.sum(axis=1)
    header = packed(
        (">i2", counts),
        (">i2", np.where(counts, _GROUPS - 1 - is_started.argmax(axis=1), 0)),
        (">i2", sizes(sign) * 0x4000),
        (">i2", sizes(places)),
    )
    return joined(header, ragged(digits[is_kept].astype(">i2"), 2 * counts))
