"""Cells as numbers, with either decimal mark."""

import polars as pl

from warehouse.loading.cells import look_up
from warehouse.loading.evidence import Evidence, Question

POINT, COMMA = "decimal point", "decimal comma"
DECIMAL = Question(
    (POINT, COMMA),
    "has either a decimal mark or a thousands separator, and the file does not show which. "
    'In its [[source]], set decimal = "." or decimal = ",".',
)
_SAMPLE_CELLS = 2000


class Numbers:
    def __init__(self, evidence: Evidence, decimal: str | None, delimiter: str | None) -> None:
        self._evidence, self._decimal, self._delimiter = evidence, decimal, delimiter

    def read(self, cells: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
        """Each column as finite numbers, null where a cell is none. `places` locates the rows."""
        cells = cells.with_columns(
            pl.col(name).cast(pl.String)
            for name, kind in cells.schema.items()
            if not (kind.is_numeric() or kind == pl.String)
        )
        numbers = cells.select(pl.all().cast(pl.Float64, strict=False))
        texts = [name for name, kind in cells.schema.items() if kind == pl.String]
        unread = {
            name: (numbers[name].is_null() & cells[name].is_not_null()).arg_true()
            for name in texts
            if numbers[name].null_count() > cells[name].null_count()
        }
        has_commas = any(
            cells[n].gather(at).str.contains(r"\d,\d").any() for n, at in unread.items()
        )
        if texts and (has_commas or not self._trusts_points(places)):
            unread = {name: cells[name].is_not_null().arg_true() for name in texts}
        elif texts and self._delimiter and not self._decimal:
            self._vote_for_points(cells.select(texts), places)
        if unread:
            stacked = pl.concat(
                places[at].with_columns(text=cells[name].gather(at)) for name, at in unread.items()
            )
            parsed, start = self._parse(stacked), 0
            mended = []
            for name, at in unread.items():
                mended.append(numbers[name].scatter(at, parsed.slice(start, len(at))))
                start += len(at)
            numbers = numbers.with_columns(mended)
        is_finite = numbers.select(pl.all().is_finite().all())
        return numbers.with_columns(
            pl.when(pl.col(flag.name).is_finite()).then(flag.name)
            for flag in is_finite
            if not flag[0]
        )

    def _trusts_points(self, places: pl.DataFrame) -> bool:
        if self._decimal or self._delimiter == ";":
            return self._decimal == "."
        files = places["file_id"].unique().to_list()
        if any(self._evidence.answer(DECIMAL, file_id) == COMMA for file_id in files):
            return False
        for file_id in files if self._delimiter else ():
            self._evidence.assume(DECIMAL, file_id, POINT)
        return True

    def _vote_for_points(self, cells: pl.DataFrame, places: pl.DataFrame) -> None:
        """Let a sample vote for a chunk that has no commas, in case another chunk has."""
        file_id = places["file_id"][-1]
        rows = (places["file_id"] == file_id).arg_true()
        step = len(rows) * cells.width // _SAMPLE_CELLS + 1
        sample = pl.concat(cells[rows.gather_every(step)].get_columns())
        count = sample.str.contains(r"^-?(0\.\d+|\d+\.(\d\d?|\d{4,}))$").sum()
        self._evidence.vote(DECIMAL, file_id, POINT, int(count) * step)

    def _parse(self, cells: pl.DataFrame) -> pl.Series:
        text, first, second = pl.col("text"), pl.col("first"), pl.col("second")
        point, comma = both_ways(text)
        if self._delimiter is None:
            # A workbook's or JSON's own numbers have a point, however its texts were typed.
            own = text.cast(pl.Float64, strict=False)
            point, comma = pl.coalesce(own, point), pl.coalesce(own, comma)
        # Semicolons are used where the comma is the decimal mark.
        mark, usual = (",", COMMA) if self._delimiter == ";" else (".", POINT)
        hint = pl.when(text.str.contains(mark, literal=True)).then(pl.lit(usual))
        known = cells.select(text.unique()).with_columns(first=point, second=comma, hint=hint)
        cells = cells.with_columns(look_up(cells["text"], known))
        if self._decimal and self._delimiter:
            return cells["first" if self._decimal == "." else "second"]
        is_comma = (
            pl.lit(self._decimal == ",")
            if self._decimal
            else self._evidence.choose(DECIMAL, cells) == COMMA
        )
        chosen = pl.coalesce(pl.when(is_comma).then(second), first, second)
        return cells.select(chosen).to_series()


def both_ways(text: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """The number that a text is with a decimal point, and with a decimal comma."""
    plain = (
        text.str.normalize("NFKC")
        .str.strip_chars()
        .str.replace_all("[−–]", "-")
        .str.replace(r"^\(([\d., ]+)\)$|^([\d., ]+)-$", "-${1}${2}")
    )

    def read(mark: str, thousands: str) -> pl.Expr:
        whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
        shape = rf"^[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"
        digits = plain.str.replace_all(f"[{thousands} '’]", "").str.replace(",", ".")
        return pl.when(plain.str.contains(shape)).then(digits.cast(pl.Float64, strict=False))

    return read(".", ","), read(",", ".")
