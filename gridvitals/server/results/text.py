"""A column in PostgreSQL's text format. Arrow writes the common values, and DuckDB the rest."""

import pyarrow as pa
import pyarrow.compute as pc

from gridvitals.server.results.buffers import joined, null_like, regrouped
from gridvitals.server.results.types import FREE_SCALE
from gridvitals.server.scratch import scratch
from warehouse.quoting import literal

_FLOAT = r"""CASE WHEN isnan(x) THEN 'NaN' WHEN abs(x) BETWEEN 1e15 AND 1e16
             THEN regexp_replace(printf('%.15e', x), '\.?0*e', 'e') ELSE
             replace(regexp_replace(x::VARCHAR, '\.0$', ''), 'inf', 'Infinity') END"""
_INTERVAL = r"""regexp_replace(regexp_replace(replace(x::VARCHAR, 'month', 'mon'),
                '(-1 [a-z]+)', '\1s', 'g'), '(-\d+ [a-z]+) (\d)', '\1 +\2', 'g')"""
_TIME = r"regexp_replace(x::VARCHAR, '(.*) \(BC\)(.*)', '\1\2 BC')"
_FOUR_DIGIT_YEARS = (-30_610_224_000_000_000, 253_402_300_800_000_000)


def encode(values: pa.Array, type_name: str, time_zone: str) -> pa.Array:
    match type_name:
        case "bool":
            return pc.if_else(values, "t", "f")
        case "float4" | "float8":
            size = pc.abs(values)
            # Outside this range Arrow and PostgreSQL turn to exponents at different points.
            is_plain = pc.or_(_within(size, 1e-4, 1e10), pc.equal(size, 0))
            return _mended(values.cast(pa.string()), values, is_plain, _FLOAT)
        case "numeric":
            is_free = getattr(values.type, "scale", 0) == FREE_SCALE
            digits = r"regexp_replace(x::VARCHAR, '^(-?)\.', '\10.')"
            return by_duckdb(values, f"rtrim(rtrim({digits}, '0'), '.')" if is_free else digits)
        case "timestamptz" if time_zone != "UTC":
            return by_duckdb(values, _TIME, time_zone)
        case "timestamp" | "timestamptz":
            return _timestamps(values, "+00" if type_name == "timestamptz" else "")
        case "date" | "time":
            return by_duckdb(values, _TIME)
        case "interval":
            return by_duckdb(values, _INTERVAL)
        case "bytea":
            return by_duckdb(values, r"'\x' || lower(hex(x))")
        case "json" if pa.types.is_nested(values.type):
            return by_duckdb(values, "to_json(x)::VARCHAR", time_zone)
        case "int8":
            return values.cast(pa.int64()).cast(pa.string())
    return values.cast(pa.large_string())


def encode_arrays(lists: pa.Array, type_name: str, time_zone: str) -> pa.Array:
    elements = encode(lists.flatten(), type_name, time_zone).cast(pa.large_string())
    escaped = pc.replace_substring_regex(elements, r'(["\\])', r"\\\1")
    needs_quotes = pc.match_substring_regex(elements, r'(?i)^(null)?$|[{},"\\\s]')
    quoted = pc.if_else(needs_quotes, joined(b'"', escaped, b'"'), joined(elements))
    return null_like(lists, joined(b"{", regrouped(lists, quoted.fill_null(b"NULL"), b","), b"}"))


def by_duckdb(values: pa.Array, sql: str, time_zone: str = "UTC") -> pa.Array:
    """The SQL expression for each value, which it calls `x`."""
    with scratch() as cursor:
        cursor.execute(f"SET SESSION TimeZone = {literal(time_zone)}")
        result = cursor.from_arrow(pa.table({"x": values})).select(sql).to_arrow_table()
    return result.column(0).combine_chunks()


def _timestamps(values: pa.Array, offset: str) -> pa.Array:
    naive = values.cast(pa.timestamp("us"), safe=False)
    is_plain = _within(naive.cast(pa.int64()), *_FOUR_DIGIT_YEARS)
    text = pc.ascii_rtrim(pc.ascii_rtrim(naive.cast(pa.string()), "0"), ".")
    return _mended(pc.binary_join_element_wise(text, offset, ""), values, is_plain, _TIME)


def _within(values: pa.Array, low: float, high: float) -> pa.Array:
    return pc.and_(pc.greater_equal(values, low), pc.less(values, high))


def _mended(text: pa.Array, values: pa.Array, is_plain: pa.Array, sql: str) -> pa.Array:
    is_odd = pc.invert(is_plain).fill_null(False)
    if not is_odd.true_count:
        return text
    return pc.replace_with_mask(text, is_odd, by_duckdb(values.filter(is_odd), sql))
