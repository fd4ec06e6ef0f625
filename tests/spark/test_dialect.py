"""Expressions on which the two engines differ unless they are translated with care."""

import math

import ibis
import pyarrow as pa
import pytest
from ibis import _

from tests.plant import Plant, utc
from tests.spark.twins import drafted
from warehouse import expressions
from warehouse.alarms.templates import template
from warehouse.errors import UserError
from warehouse.index.grid import epoch_us

pytestmark = pytest.mark.slow

ROWS = {
    "id": range(8),
    "x": [2.5, 3.5, -0.7, 0.0, 1e9, None, -2.5, 1 / 3],
    "y": [0.0, math.nan, 0.0, 0.0, math.inf, 1.0, None, -3.0],
    "n": [7, -7, 0, 3, 1, None, 2, 0],
    "text": ["ΦΑΣΗΣ İç", "éid 12\n", "\voff v\f", "a\vb", "${env:HOME}", "it's \\n", None, "A\rÜ"],
    "ts": [utc("1969-12-31T23:59:59.5"), utc("2024-10-27T01:30:00.000001"), utc("1500-01-01")]
    + [None] * 5,
}
_RECENT = ibis.range_window(2, 0, order_by="id")
CASES = {
    "rounding": _.x.cast("int64"),
    "by_zero": _.x / _.y,
    "whole_by_zero": _.id / _.n,
    "nested_division": 1 / (_.x / (_.y + 1)),
    "no_decimals": (_.n > 0).ifelse(1.0, 2.0) / 3,
    "remainder": _.n % (_.id - 1),
    "floor_division": _.n // 2,
    "nan_is_not_null": _.y.isnull(),
    "nan_is_known": _.y.notnull(),
    "nan_is_greatest": ibis.greatest(_.x, _.y),
    "nulls_last": ibis.row_number().over(order_by=[_.y, _.id]),
    "nulls_last_descending": ibis.row_number().over(order_by=[_.y.desc(), _.id]),
    "repeated_window": _.n.sum().over(_RECENT) / _.n.sum().over(_RECENT),
    "micros": lambda rows: epoch_us(rows.ts),
    "from_seconds": (_.n * 3600).as_timestamp("s").cast("timestamp('UTC')"),
    "as_of": _.ts <= expressions.build_as_of(),
    "time_literal": _.ts >= utc("2024-10-27T01:30:00.000001"),
    "lower": _.text.lower(),
    "strip": _.text.strip(),
    "word_edge": _.text.re_search(r"\bid"),
    "end": _.text.re_search(r"\d$"),
    "space": _.text.re_replace(r"[\s!]|b\s", "_"),
    "any_case": _.text.re_search("(?i)a.ü"),
    "groups": _.text.re_replace("(a)", r"$\1\1"),
    "text_stays_text": _.text.isin(["${env:HOME}", "it's \\n"]),
    "template": lambda rows: template(rows.text),
}


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    with drafted(Plant(tmp_path_factory.mktemp("dialect"))) as build:
        build.stage("odd", pa.table(ROWS))
        yield build


@pytest.fixture(scope="module")
def results(draft):
    rows = draft.table("odd").select("id", **CASES).order_by("id")
    return draft.fetch(draft.spark.run(rows).query), draft.fetch(rows)


@pytest.mark.parametrize("case", CASES)
def test_spark_means_what_duckdb_means(case, results):
    on_spark, on_duckdb = (table[case] for table in results)
    assert on_spark.type == on_duckdb.type
    assert repr(on_spark.to_pylist()) == repr(on_duckdb.to_pylist())


def test_a_views_sql_means_the_same(draft):
    sql = """SELECT x::BIGINT AS rounded, [n, id][2] AS second, [n][3] AS past_the_end,
                    id::USMALLINT AS small, build_as_of() AS as_of, x / n AS ratio
             FROM odd ORDER BY id"""
    on_spark = draft.fetch(draft.spark.run(sql).query)
    assert repr(on_spark.to_pylist()) == repr(draft.fetch(sql).to_pylist())


def test_an_overflow_stops_the_build_with_one_line(draft):
    with pytest.raises(UserError, match=r"(?i)^Spark could not compute .*overflow.*\n[^\n]*$"):
        draft.spark.run(draft.table("odd").select(big=_.n * 2**62))
