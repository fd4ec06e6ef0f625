"""Cells as text."""

from collections.abc import Callable, Iterable

import polars as pl

_NO_TEXT = ["", "null", "<null>", "(null)", "\\n", "#n/a"]
NO_VALUE = [*_NO_TEXT, "-", "--", "na", "n/a", "nan", "nat", "none", "?"]
"""In lower case: what stands for an empty cell where a number or a time belongs."""


def as_text(cells: pl.Series) -> pl.Series:
    """Text without outer spaces, in one Unicode form; null for an empty cell."""
    if cells.dtype.is_float():  # ids that once shared a column with an empty cell
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_integer():
        return cells.cast(pl.String)
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("iso")
    return per_distinct(cells.cast(pl.String), _tidy)


def per_distinct(cells: pl.Series, change: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    """Apply a costly expression once to each distinct cell."""
    distinct = cells.drop_nulls().unique()
    changed = distinct.to_frame().select(change(pl.first())).to_series()
    if changed.dtype == distinct.dtype and changed.equals(distinct):
        return cells
    return look_up(cells, pl.DataFrame({"text": distinct, "new": changed}))["new"].alias(cells.name)


def look_up(cells: pl.Series, known: pl.DataFrame) -> pl.DataFrame:
    """For each cell, the row of `known` with that `text`."""
    return cells.to_frame("text").join(known, on="text", how="left", maintain_order="left")


def is_blank(cells: pl.Series) -> pl.Series:
    """Whether each cell is empty, or says that it is."""
    text = as_text(cells)
    return per_distinct(text, lambda one: one.str.to_lowercase().is_in(NO_VALUE)).fill_null(True)


def is_among(cells: pl.Series, given: Iterable[object]) -> pl.Series:
    """Whether each cell is one of a setting's values, ignoring case and how numbers are written."""
    values = list(given)
    numbers = [float(value) for value in values if type(value) in (int, float)]  # type: ignore[arg-type]

    def test(text: pl.Expr) -> pl.Expr:
        number = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        is_same = text.str.to_lowercase().is_in([str(value).lower() for value in values])
        return is_same | number.is_in(pl.Series(numbers, dtype=pl.Float64).implode())

    return per_distinct(as_text(cells).fill_null(""), test).fill_null(False)


def _tidy(text: pl.Expr) -> pl.Expr:
    plain = text.str.replace_all("[\u00a0\u202f]", " ").str.replace_all("[\0\ufeff\u200b]", "")
    tidy = plain.str.normalize("NFC").str.strip_chars()
    return pl.when(~tidy.str.to_lowercase().is_in(_NO_TEXT)).then(tidy)
