"""What became of every row of a batch of files."""

from collections import Counter, defaultdict
from collections.abc import Callable

import polars as pl

from warehouse.loading.cells import NO_VALUE
from warehouse.loading.quality import BAD

MAX_TEXT = 2000
_FEW_ROWS = 9
NOT_A_NUMBER = "value is not a number"


class Tally:
    def __init__(self, keep: Callable[[pl.DataFrame], None]) -> None:
        """`keep` is handed the rejects as they are found."""
        self.counts: dict[int, Counter[str]] = defaultdict(Counter)
        self.faults: dict[int, Counter[str]] = defaultdict(Counter)
        """Rows by reason, for the reasons that suggest a damaged or misread file."""
        self._outages: dict[int, Counter[str]] = defaultdict(Counter)
        """Those with bad quality or a historian's state. A sound export can hold many."""
        self.examples: dict[tuple[int, str], tuple[int, str]] = {}
        self._keep = keep

    def count(self, what: str, file_ids: pl.Series, rows_each: int | pl.Series = 1) -> None:
        rows = file_ids.to_frame("file_id").with_columns(n=pl.lit(rows_each).cast(pl.Int64))
        for file_id, count in rows.group_by("file_id").sum().rows():
            self.counts[file_id][what] += count

    def refusal(self, file_id: int, max_rejected: float, earlier_rows: int = 0) -> str | None:
        """What is wrong with a file of which more than this share is unreadable."""
        counts, faults = self.counts[file_id], self.faults[file_id]
        taken_up = earlier_rows + counts["rows_read"] - counts["rows_skipped"]
        if faults.total() <= max_rejected * taken_up:
            faults = faults + self._outages[file_id]
            if faults.total() <= max((1 + max_rejected) / 2 * taken_up, _FEW_ROWS):
                return None
        [(reason, _)] = faults.most_common(1)
        line, text = self.examples[file_id, reason]
        return (
            f"{faults.total():,} of {taken_up:,} rows would be rejected. "
            f'Mostly, {reason}, as on line {line}: "{text[:200]}".'
        )

    def reject(self, rejects: pl.DataFrame, row_count: int) -> None:
        """`rejects` has `file_id`, `line`, `text`, `reason`, `is_expected`, and for cells
        `column_name`.

        Expected are those that a sound export holds: totals, bad quality, a historian's states.
        """
        if rejects.is_empty():
            return
        self.count("rows_rejected", rejects["file_id"], row_count)
        is_blank = pl.col("text").str.to_lowercase().is_in(NO_VALUE)
        is_outage = pl.col("reason").is_in([BAD, NOT_A_NUMBER]) & ~is_blank
        notable = rejects.filter(~pl.col("is_expected") | is_outage)
        kinds = notable.group_by("file_id", "reason", "is_expected")
        counted = kinds.agg(pl.len(), pl.col("line", "text").first()).sort("is_expected", "line")
        for file_id, reason, is_expected, count, *example in counted.rows():
            (self._outages if is_expected else self.faults)[file_id][reason] += count * row_count
            self.examples.setdefault((file_id, reason), tuple(example))
        self._keep(
            rejects.select(
                "file_id",
                "line",
                pl.col("^column_name$"),
                pl.col("text").str.head(MAX_TEXT),
                "reason",
                pl.lit(row_count, pl.Int32).alias("row_count"),
            )
        )
