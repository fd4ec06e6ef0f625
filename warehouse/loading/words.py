"""Words that stand for numbers, and those that say why there is none."""

import re
from collections.abc import Mapping

import polars as pl

from warehouse.loading.cells import NO_VALUE, as_text, per_distinct

_YES_NO = {"true": 1, "false": 0, "yes": 1, "no": 0, "ja": 1, "nein": 0}
ON_OFF = _YES_NO | {
    **dict.fromkeys(["on", "open", "opened", "running", "run", "started", "active", "ein"], 1),
    **dict.fromkeys(["off", "closed", "close", "stopped", "stop", "inactive", "aus"], 0),
}
FOR_COLUMN: dict[str, Mapping[str, float]] = {
    "is_planned": _YES_NO
    | dict.fromkeys(["y", "t", "x", "planned", "scheduled", "preventive", "preventative", "pm"], 1)
    | dict.fromkeys(["n", "f", "unplanned", "unscheduled", "corrective", "cm", "em"], 0)
    | dict.fromkeys(["breakdown", "emergency"], 0),
    "criticality": {"low": 1, "medium": 2, "high": 3, "critical": 4, "c": 1, "b": 2, "a": 3},
}
_STATES = """bad.*|i/o timeout|comm fail|scan off|shutdown|intf shut|no data|no result|no sample
    |not connect|pt created|calc failed|configure|out of serv|over range|under range|unit down
    |arc off-line|invalid data|error|failed|timeout|offline"""
_IS_STATE = "(?i)^(" + re.sub(r"\n +", "", _STATES) + ")$"


def as_numbers(cells: pl.Series, words: Mapping[str, float]) -> pl.Series:
    """The number of each cell that is one of these words, in any case."""
    known = {word.strip().lower(): float(number) for word, number in words.items()}

    def number(text: pl.Expr) -> pl.Expr:
        word = text.str.normalize("NFKC").str.to_lowercase()
        return word.replace_strict(known, default=None, return_dtype=pl.Float64)

    return per_distinct(as_text(cells), number)


def is_outage(text: pl.Expr) -> pl.Expr:
    """Whether a cell is a historian's way of saying that it had no value, as against a misread."""
    plain = text.str.strip_chars().str.to_lowercase()
    return plain.is_null() | plain.is_in([*NO_VALUE, *ON_OFF]) | plain.str.contains(_IS_STATE)
