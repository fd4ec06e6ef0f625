"""What the three simulations share: their result, their clock and their kinds of chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

NOW = datetime(2025, 6, 30, 6, tzinfo=UTC)
"""Every story ends here. Inside them, time is in hours from now, so the past is negative."""
YEAR = 365 * 24


@dataclass(frozen=True)
class Story:
    name: str
    tables: dict[str, pl.DataFrame]
    """Input tables by name, with the columns that need no mapping."""
    truth: dict[str, pl.DataFrame]
    """What really happened, which no export shows. It is never written."""

    def write(self, folder: Path | str, *, parquet: bool = False) -> None:
        """Export to `data/TABLE_STORY.csv`. Readings, or with `parquet` all, go as Parquet."""
        data = Path(folder) / "data"
        data.mkdir(parents=True, exist_ok=True)
        for table, rows in self.tables.items():
            path = data / f"{table}_{self.name}"
            if parquet or table == "readings":
                rows.write_parquet(path.with_suffix(".parquet"))
            else:
                rows.write_csv(path.with_suffix(".csv"), datetime_format="%Y-%m-%dT%H:%M:%SZ")


def times(hours: np.ndarray) -> pl.Series:
    """Hours from now as timestamps, in whole seconds."""
    seconds = np.round(hours * 3600).astype(np.int64) + int(NOW.timestamp())
    return pl.Series(seconds * 1_000_000).cast(pl.Datetime("us", "UTC"))


def labels(names: Sequence[str | None] | pl.Series, positions: np.ndarray) -> pl.Series:
    return pl.Series(names, dtype=pl.String).gather(positions)


def numbered(prefix: str, count: int, digits: int = 2) -> pl.Series:
    numbers = pl.int_range(1, count + 1, eager=True).cast(pl.String)
    return prefix + numbers.str.zfill(max(digits, len(str(count))))


def draw(rng: np.random.Generator, weights: Sequence[float] | np.ndarray, n: int) -> np.ndarray:
    """`n` positions, each as likely as its weight."""
    return rng.choice(len(weights), n, p=np.asarray(weights) / np.sum(weights))


def repeat(counts: np.ndarray) -> np.ndarray:
    """Each position, as often as its count.

    >>> repeat(np.array([2, 0, 1])).tolist()
    [0, 0, 2]
    """
    return np.repeat(np.arange(len(counts)), counts)
