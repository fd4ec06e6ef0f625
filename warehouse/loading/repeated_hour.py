"""Which pass of the hour that autumn repeats a row belongs to, from the order of the rows."""

from collections.abc import Sequence

import polars as pl


def set_aside(rows: pl.DataFrame, times: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows whose `ts` is certain; and the others, with what their neighbours say."""
    is_repeated = (times["early"] != times["late"]).fill_null(False)
    if not is_repeated.any():
        return rows, rows.clear()
    time = pl.col("written")
    is_falling = time.diff().dt.total_microseconds().sign().sum() < 0
    context = times.with_columns(rows["file_id"]).select(
        _late="late",
        _time=time,
        _is_falling=is_falling.over("file_id"),
        _before=pl.when(is_falling).then(time.shift(-1)).otherwise(time.shift()).over("file_id"),
        _after=pl.when(is_falling).then(time.shift()).otherwise(time.shift(-1)).over("file_id"),
    )
    return rows.filter(~is_repeated), rows.hstack(context).filter(is_repeated)


def resolve(rows: pl.DataFrame, series: Sequence[str], is_sampled: bool) -> pl.DataFrame:
    """The rows that were set aside, with those of the second pass an hour later.

    The second pass begins where the clock steps back: in a file that is in time order throughout,
    once for all its rows; otherwise once in each series. With no such step it is the first pass.
    """
    time, line = pl.col("_time"), pl.col("line")
    night = [pl.col("file_id"), time.dt.date()]
    steps_back = (time < time.shift()).fill_null(False)
    is_one_run = (pl.col("_before") == time.shift()).all() & (
        pl.col("_before").first().is_not_null() | pl.col("_after").last().is_not_null()
    )
    # An hourly series shows the same time twice in a row.
    is_pair = (pl.len() == 2) & is_sampled
    turns = steps_back | (is_pair & (time == time.shift()).fill_null(False))
    # A file that begins within the hour and leaves it without a step began in the second pass.
    leaves = (pl.col("_after").last() - time.last()).dt.total_minutes().is_between(1, 60)
    began_late = pl.col("_before").first().is_null() & leaves & ~steps_back.any() & is_sampled
    is_second = (
        pl.when((is_one_run & (steps_back.sum() == 1)).over(night))
        .then(steps_back.cum_sum().over(night) > 0)
        .when((turns.sum() == 1).over(*night, *series))
        .then(turns.cum_sum().over(*night, *series) > 0)
        .otherwise(began_late.over(night))
    )
    return (
        rows.sort("file_id", pl.when("_is_falling").then(-line).otherwise(line))
        .with_columns(ts=pl.when(is_second).then("_late").otherwise("ts"))
        .drop("_late", "_time", "_is_falling", "_before", "_after")
    )
