"""Cells as times in UTC."""

import polars as pl

from warehouse.loading import time_formats
from warehouse.loading.cells import as_text, look_up
from warehouse.loading.evidence import Evidence, Question
from warehouse.loading.time_formats import DATE, EPOCH, KIND, LOCAL, OFFSET

DAY_FIRST, MONTH_FIRST = "day first", "month first"
DATE_ORDER = Question(
    (DAY_FIRST, MONTH_FIRST),
    "may have the day or the month first, and the file does not show which. "
    'In its [[source]], set date_order = "dmy" or date_order = "mdy".',
)
YEAR_ORDER = Question(
    ("year last", "year first"),
    'may have the year first or last. In its [[source]], set date_order = "ymd", "dmy" or "mdy".',
)
NO_TIME = r"^(0000-00-00|00\.00\.0000|00000000|0001-01-01|9999-12-31|31\.12\.9999|0$)"
"""How databases write an empty date."""
_SHORT_YEAR = r"^\s*([1-9][0-9])[-/.][01][0-9][-/.]([0-9][0-9])(?:\D|$)"


class Times:
    def __init__(self, evidence: Evidence, date_order: str | None, zone: str) -> None:
        self._evidence, self._order, self._zone = evidence, date_order, zone

    def read(self, cells: pl.Series, places: pl.DataFrame, *, insists: bool = True) -> pl.DataFrame:
        """Each cell's `written` time, and the `early` and `late` times in UTC that it may mean.

        They differ in the hour that autumn repeats, and are null in the one that spring skips.
        """
        times = self._written(cells, places, insists)
        written, kind = pl.col("written"), pl.col("kind")
        if insists:
            # A spreadsheet gives every date a time of day.
            is_date = (kind == LOCAL) & (written == written.dt.truncate("1d"))
            kinds = times.with_columns(places["file_id"]).drop_nulls("written")
            kinds = kinds.select(
                "file_id", pl.when(is_date).then(pl.lit(DATE, KIND)).otherwise(kind)
            )
            for file_id, fact in kinds.unique().rows():
                self._evidence.facts[file_id].add(fact)
        in_utc = written.dt.replace_time_zone("UTC")
        if self._zone == "UTC":
            return times.select(written, early=in_utc, late=in_utc)

        def localised(time: pl.Expr, which: str) -> pl.Expr:
            local = time.dt.replace_time_zone(
                self._zone, ambiguous=pl.lit(which), non_existent="null"
            )
            return local.dt.convert_time_zone("UTC")

        # Where clocks change at midnight, that day begins at one.
        day_start = pl.when(kind == DATE).then(
            localised(written + pl.duration(hours=1), "earliest")
        )
        absolute = pl.when(kind.is_in([OFFSET, EPOCH])).then(in_utc)
        return times.select(
            written,
            early=pl.coalesce(absolute, localised(written, "earliest"), day_start),
            late=pl.coalesce(absolute, localised(written, "latest"), day_start),
        )

    def _written(self, cells: pl.Series, places: pl.DataFrame, insists: bool) -> pl.DataFrame:
        if isinstance(cells.dtype, pl.Datetime | pl.Date):
            is_absolute = getattr(cells.dtype, "time_zone", None) is not None
            written = cells.dt.convert_time_zone("UTC") if is_absolute else cells.cast(pl.Datetime)
            return pl.select(
                written=written.dt.replace_time_zone(None).dt.cast_time_unit("us"),
                kind=pl.lit(EPOCH if is_absolute else LOCAL, KIND),
            )
        texts = cells if cells.dtype == pl.String else as_text(cells)
        known = time_formats.parse(texts, self._order == "ymd", self._zone)
        if not self._order and insists:
            self._check_short_years(texts, known["text"], places)
        if self._order or known["first"].equals(known["second"]):
            written = known["second" if self._order == "mdy" else "first"]
            return look_up(texts, known.select("text", "kind", written=written))
        # No country writes the month first with dots.
        hint = pl.when(pl.col("text").str.contains(r"^\s*\d+\.\d+\.")).then(pl.lit(DAY_FIRST))
        times = look_up(texts, known.with_columns(hint=hint)).with_columns(places)
        order = self._evidence.choose(DATE_ORDER, times, insists=insists)
        first, second = pl.col("first"), pl.col("second")
        chosen = pl.when(order == DAY_FIRST).then(first).when(order == MONTH_FIRST).then(second)
        sure = pl.when((first != second).is_null() | (first == second)).then(
            pl.coalesce(first, second)
        )
        return times.select("kind", written=chosen.otherwise(sure))

    def _check_short_years(self, texts: pl.Series, known: pl.Series, places: pl.DataFrame) -> None:
        """24-03-14 is read with its year last, unless that number runs as days do."""
        if not known.head(100).str.contains(_SHORT_YEAR).any():
            return
        parts = texts.str.extract_groups(_SHORT_YEAR).struct.unnest().cast(pl.Int8)
        first, last = pl.col("1"), pl.col("2")
        files = places.with_columns(parts, text=texts).drop_nulls("1").group_by("file_id")
        seen = files.agg(
            pl.col("line", "text").first(),
            is_odd=(last.n_unique() > first.n_unique())
            & last.is_between(1, 31).all()
            & (first.max() > 12),
        )
        for file_id, line, text, _ in seen.filter("is_odd").rows():
            self._evidence.doubt(YEAR_ORDER, file_id, line, text)
