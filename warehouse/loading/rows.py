"""One chunk of cells as the columns of its table, with a reason for whatever cannot be taken."""

from datetime import timedelta

import polars as pl

from warehouse.loading import attributes, words
from warehouse.loading.cells import as_text, is_among, is_blank, per_distinct
from warehouse.loading.dialect import Dialect
from warehouse.loading.names import key
from warehouse.loading.patterns import tag_regex
from warehouse.loading.quality import BAD
from warehouse.loading.tally import NOT_A_NUMBER, Tally
from warehouse.loading.time_formats import join_date_and_time
from warehouse.loading.times import NO_TIME
from warehouse.schema.table import Column

_TOTAL = r"(?i)^\W*((grand |sub)?totals?|sum|summe|gesamt|average|合计|总计)\s*(:|$|[,;\t|])"
_EXPECTED = {
    "DOUBLE": "a number",
    "BOOLEAN": "yes or no; say what it means in words",
    "TIMESTAMPTZ": "a time",
    "VARCHAR": "condition or context",
}


class Rows:
    def __init__(self, dialect: Dialect, cells: pl.DataFrame, tally: Tally) -> None:
        self._dialect, self._cells, self._tally = dialect, cells, tally
        self._columns, self._table = dialect.columns, dialect.table
        self._places = cells.select("file_id", "line")
        self._is_kept = pl.repeat(True, len(cells), eager=True)
        self._typed: dict[str, pl.Series] = {}
        self._times: pl.DataFrame | None = None

    def typed(self) -> tuple[pl.DataFrame, pl.DataFrame | None]:
        """The rows with `is_kept`, and what their `ts` may mean (see `Times.read`)."""
        columns = [column for column in self._table.visible if column.name != "value"]
        if self._columns.tags:
            columns = [column for column in columns if column.name != "tag"]
        given = {column.name: self._given(column) for column in columns}
        for column in columns:
            self._typed[column.name] = self._read(column, given[column.name])
        self._check_key([column for column in columns if column.is_required], given)
        for column in columns:
            if not column.is_required and (column.type != "VARCHAR" or column.name == "role"):
                self._check_optional(column, given[column.name])
        for name in self._typed.keys() & {"cleared_at", "ended_at"}:
            self._check_end(name, given[name])
        if self._table.name == "readings":
            self._read_values()
        for at, name in self._columns.attributes.items():
            self._typed[attributes.PREFIX + name] = attributes.standard_text(
                self._cells[str(at)], self._places, self._dialect.numbers, self._dialect.times
            )
        rows = pl.DataFrame(self._typed | {"is_kept": self._is_kept})
        return rows.hstack(self._places), self._times

    def _given(self, column: Column) -> pl.Series:
        if constants := self._dialect.constants.get(column.name):
            return self._cells["file_id"].replace_strict(constants, return_dtype=pl.String)
        cells = [self._cells[str(at)] for at in self._columns.mapped.get(column.name, ())]
        if len(cells) == 2 and column.type == "TIMESTAMPTZ":
            return join_date_and_time(*cells)
        if len(cells) > 1:
            return pl.select(pl.coalesce(pl.lit(as_text(one)) for one in cells)).to_series()
        return cells[0] if cells else pl.Series(dtype=pl.String).clear(len(self._cells))

    def _read(self, column: Column, cells: pl.Series) -> pl.Series:
        if column.type == "VARCHAR":
            text = as_text(cells)
            if column.name == "role":
                roles = {role: role for role in ("condition", "context")}
                return text.str.to_lowercase().replace_strict(roles, default=None)
            if column.name in ("level", "priority"):  # 2.0 in one export is 2 in the next
                return text.str.replace(r"^(\d+)[.,]0$", "$1")
            return text
        if column.type == "TIMESTAMPTZ":
            times = self._dialect.times.read(cells, self._places)
            if column.name == "ts":
                self._times = times
            elif "ts" in self._typed:  # an end in the repeated hour is not before its start
                return times["late"].zip_with(times["early"] < self._typed["ts"], times["early"])
            return times["early"]
        known = {**words.FOR_COLUMN.get(column.name, {}), **self._dialect.source.words}
        number = words.as_numbers(cells, known)
        if column.name in self._dialect.constants:
            number = number.fill_null(cells.cast(pl.Float64, strict=False))
        else:
            read = self._dialect.numbers.read(cells.to_frame(), self._places)
            number = number.fill_null(read.to_series())
        if column.type == "BOOLEAN":
            return number.replace_strict({0.0: False, 1.0: True}, default=None)
        return number

    def _check_key(self, required: list[Column], given: dict[str, pl.Series]) -> None:
        pattern, typed = self._dialect.source.tag_pattern, self._typed
        tag = "code" if self._table.name == "alarms" else "tag"
        if pattern and tag in typed:
            regex = tag_regex(pattern)
            parts = per_distinct(typed[tag], lambda name: name.str.extract_groups(regex)).struct
            typed |= {"asset_id": parts.field("asset_id"), tag: parts.field("tag")}
            self._reject(typed[tag].is_null(), f"the {tag} does not fit tag_pattern")
        for column in required:
            name, is_null = column.name, typed[column.name].is_null()
            if name == "asset_id" and pattern:
                continue
            if name == "ts" and self._times is not None and is_null.any():
                self._reject(is_null & is_blank(given[name]), "ts is empty")
                self._reject(self._times["written"].is_null(), "ts is not a time")
                self._reject(is_null, "ts is a local time that the clocks skipped; check timezone")
            self._reject(is_null, f"{name} is empty")
        if self._table.name == "alarms":
            is_bare = typed["code"].is_null() & typed["message"].is_null()
            self._reject(is_bare, "code and message are both empty")
        name = required[0].name
        if self._times is None and name in self._columns.mapped:
            # With no time to fail on, a total or a second header would pass for a row.
            title = self._columns.header[self._columns.mapped[name][0]]
            self._reject(typed[name].str.contains(_TOTAL), "a row of totals")
            self._reject(typed[name] == title, "the header again")

    def _check_optional(self, column: Column, cells: pl.Series) -> None:
        is_unread = self._typed[column.name].is_null() & cells.is_not_null() & self._is_kept
        if not is_unread.any():
            return
        is_unread &= ~is_blank(cells)
        if column.type == "TIMESTAMPTZ":
            is_unread &= ~as_text(cells).str.contains(NO_TIME)
        self._drop_cells(column.name, cells, is_unread, f"is not {_EXPECTED[column.type]}")

    def _check_end(self, name: str, cells: pl.Series) -> None:
        """Databases write 1900 or 1970 for an open end. An end with no time of day is kept."""
        is_early = (self._typed["ts"] - self._typed[name] >= timedelta(days=1)).fill_null(False)
        if is_early.any():
            self._drop_cells(name, cells, is_early & self._is_kept, "is before ts")
            self._typed[name] = self._typed[name].clone().scatter(is_early.arg_true(), None)

    def _drop_cells(self, name: str, cells: pl.Series, is_meant: pl.Series, fault: str) -> None:
        """List the cells of an optional column that their rows are loaded without."""
        places = self._columns.mapped.get(name)
        rejects = self._places.with_columns(
            text=as_text(cells),
            column_name=pl.lit(self._columns.header[places[0]] if places else name),
            reason=pl.lit(f"{name} {fault}"),
            is_expected=True,
        )
        self._tally.reject(rejects.filter(is_meant), 0)

    def _read_values(self) -> None:
        dialect, header = self._dialect, self._columns.header
        if self._typed["quality"].count():
            places = self._columns.mapped.get("quality")
            name = header[places[0]] if places else "quality"
            faults = dialect.quality.faults(self._typed["quality"], name, self._places)
            for reason in faults.drop_nulls().unique():
                self._reject(faults == reason, reason, reason == BAD)
        if self._columns.doubt is not None:
            self._reject(
                is_among(self._cells[str(self._columns.doubt)], [1, -1, "true"]), BAD, True
            )
        if self._columns.tags:
            self._read_wide_values()
            return
        cells = self._given(next(c for c in self._table.columns if c.name == "value"))
        value = dialect.measures.read(
            cells.to_frame(), self._places, self._typed["tag"]
        ).to_series()
        self._typed["value"] = value
        if value.null_count():
            text = as_text(cells)
            self._reject(value.is_null() & is_blank(text), "value is empty", True)
            is_outage = per_distinct(text, words.is_outage)
            self._reject(value.is_null() & is_outage, NOT_A_NUMBER, True)
            self._reject(value.is_null(), NOT_A_NUMBER)

    def _read_wide_values(self) -> None:
        header, flags = self._columns.header, self._columns.flags
        tags = {str(at): tag for at, (_, tag) in self._columns.tags.items()}
        cells = self._cells.select(list(tags))
        unread, flagged = [], []
        for value in self._dialect.measures.read(cells, self._places, tags):
            cell, at = cells[value.name], int(value.name)
            if value.null_count() > cell.null_count():
                unread.append(self._cells_where(cell, value.is_null()))
            if at in flags:
                flag = self._cells[str(flags[at])]
                faults = self._dialect.quality.faults(flag, header[flags[at]], self._places)
                is_flagged = faults.is_not_null() & value.is_not_null()
                reason = faults.filter(is_flagged & self._is_kept)
                flagged.append(self._cells_where(cell, is_flagged).with_columns(reason=reason))
                value = value.set(is_flagged, None)
            self._typed[value.name] = value
        if unread:
            rejects = pl.concat(unread)
            is_spaces = rejects["text"].str.strip_chars() == ""
            self._tally.count("rows_skipped", rejects["file_id"].filter(is_spaces))
            is_outage = per_distinct(rejects["text"], words.is_outage)
            rejects = rejects.with_columns(reason=pl.lit(NOT_A_NUMBER), is_expected=is_outage)
            self._tally.reject(rejects.filter(~is_spaces), 1)
        if flagged:
            self._tally.reject(
                pl.concat(flagged).with_columns(is_expected=pl.col("reason") == BAD), 1
            )
        if empties := [pl.col(c.name).is_null().cast(pl.Int32) for c in cells if c.has_nulls()]:
            counts = cells.select(pl.sum_horizontal(empties) * self._is_kept).to_series()
            self._tally.count("rows_skipped", self._cells["file_id"], counts)

    def _cells_where(self, cells: pl.Series, is_meant: pl.Series) -> pl.DataFrame:
        at = (is_meant & cells.is_not_null() & self._is_kept).arg_true()
        return self._places[at].with_columns(
            text=cells.gather(at).cast(pl.String),
            column_name=pl.lit(self._columns.header[int(cells.name)]),
        )

    def _reject(self, is_meant: pl.Series, reason: str, is_expected: bool = False) -> None:
        """Reject the rows for which this is the first reason."""
        is_meant = is_meant.fill_null(False) & self._is_kept
        if not is_meant.any():
            return
        self._is_kept &= ~is_meant
        rows, delimiter = self._cells.filter(is_meant), self._dialect.delimiter or ","
        own = (
            pl.lit(as_text(column) if column.dtype != pl.String else column).fill_null("")
            for column in rows.drop("file_id", "line")
        )
        rejects = rows.select("file_id", "line", text=pl.concat_str(own, separator=delimiter))
        text = pl.col("text")
        letters = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\W_]", "")
        is_total, is_header = (
            text.str.contains(_TOTAL),
            letters == key("".join(self._columns.header)),
        )
        as_total = pl.when(is_total).then(pl.lit("a row of totals"))
        named = as_total.when(is_header).then(pl.lit("the header again"))
        rejects = rejects.with_columns(
            reason=named.otherwise(pl.lit(reason)), is_expected=is_total | is_header | is_expected
        )
        self._tally.reject(rejects, self._dialect.width)
