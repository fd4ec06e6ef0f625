"""Cells as readings: numbers and on/off words, but never a text state or a flagged value."""

from collections.abc import Callable, Collection, Mapping

import polars as pl

from warehouse.loading import words
from warehouse.loading.numbers import Numbers


class Measures:
    """`Off` is 0 in an on/off signal, and no value in a temperature.

    A tag is an on/off signal unless these files or the warehouse have other numbers for it.
    """

    def __init__(
        self,
        numbers: Numbers,
        own_words: Mapping[str, float],
        analog_in_store: Callable[[Collection[str]], set[str]],
    ) -> None:
        self._numbers, self._own_words, self._analog_in_store = numbers, own_words, analog_in_store
        self._analog: set[str] = set()
        self._taken_as_on_off: set[str] = set()

    def is_overturned(self) -> bool:
        return not self._analog.isdisjoint(self._taken_as_on_off)

    def read(
        self, cells: pl.DataFrame, places: pl.DataFrame, tags: Mapping[str, str] | pl.Series
    ) -> pl.DataFrame:
        """Each column's values. `tags` has the tag of each column or, in a long file, each row."""
        values = self._numbers.read(cells, places)
        is_analog = (pl.all() != 0) & (pl.all() != 1)
        if isinstance(tags, pl.Series):
            self._analog.update(tags.filter(values.select(is_analog).to_series()).unique())
        else:
            self._analog.update(tags[one.name] for one in values.select(is_analog.any()) if one[0])
        return values.with_columns(
            self._with_words(
                value, cells[value.name], tags if isinstance(tags, pl.Series) else tags[value.name]
            )
            for value in values
            if value.null_count() > cells[value.name].null_count()
        )

    def _with_words(self, values: pl.Series, cells: pl.Series, tags: pl.Series | str) -> pl.Series:
        at = (values.is_null() & cells.is_not_null()).arg_true()
        texts = cells.gather(at)
        on_off = words.as_numbers(texts, words.ON_OFF)
        if on_off.count():
            tag = pl.repeat(tags, len(at), eager=True) if isinstance(tags, str) else tags.gather(at)
            worded = set(tag.filter(on_off.is_not_null()).drop_nulls().unique())
            if unseen := worded - self._analog - self._taken_as_on_off:
                self._analog |= self._analog_in_store(unseen)
            self._taken_as_on_off |= worded - self._analog
            on_off = on_off.set(tag.is_in(list(worded & self._analog)).fill_null(True), None)
        if self._own_words:
            on_off = words.as_numbers(texts, self._own_words).fill_null(on_off)
        return values.scatter(at, on_off) if on_off.count() else values
