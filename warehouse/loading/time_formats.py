"""The ways in which exports write a time."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from warehouse.loading.cells import as_text

DATE, LOCAL, OFFSET, EPOCH = "dates", "local times", "times with offsets", "absolute times"
KIND = pl.Enum([DATE, LOCAL, OFFSET, EPOCH])

_MONTHS = """jan januar janv ene|feb februar fév févr fev|mar mär märz mrz mars|apr avr abr
    |may mai|jun juni juin|jul juli juil|aug août ago|sep sept set|oct okt oktober out|nov
    |dec dez dezember déc dic"""
_FULL_MONTHS = """january february march april may june july august september october november
    december"""
_MONTH_NUMBERS = {
    name: str(number)
    for number, (short, full) in enumerate(
        zip(_MONTHS.split("|"), _FULL_MONTHS.split(), strict=True), 1
    )
    for name in (*short.split(), full)
}
# Only abbreviations that mean one thing the world over.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1}
_ZONE_HOURS |= {"mesz": 2, "eet": 2, "eest": 3, "edt": -4, "est": -5, "mdt": -6, "pdt": -7}
_TIME = r"""(?x)^
    (?P<a>\d{1,4}|\p{L}{3,9}) [-/.\s年]+ (?P<b>\d{1,2}|\p{L}{3,9}) [-/.,\s月]+ (?P<c>\d{1,4}) 日?
    (?: [t\s,_]+ (?P<hour>\d{1,2}) [:.] (?P<minute>\d\d)
        (?: [:.] (?P<second>\d\d) (?: [.,:] (?P<fraction>\d+) )? )?
        \s* (?: (?P<half>[ap]) \.?m\.? )?
        \s* (?P<zone>[a-z]{1,4})?
        \s* (?: (?P<sign>[+-]) (?P<hours>\d\d?) (?: :? (?P<minutes>\d\d) )? )?
    )?$"""
_REWRITES = {
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ": "",
    r"\[[\w/+-]+\]$": "",  # Java's name of the zone, after its offset
    r"(\d)(?:st|nd|rd|th)\b": "$1",
    r"上午 ?(.+)": "$1 am",
    r"下午 ?(.+)": "$1 pm",
    r"^(\d\d)([a-z]{3})(\d{4}):?": "$1-$2-$3 ",
    r"^(\d{4}-\d\d-\d\d)[t -](\d\d)[:.]?(\d\d)[:.]?(\d\d)": "$1 $2:$3:$4",
    r"^(\d{4}-\d\d-\d\d)[t ](\d\d)(\d\d)$": "$1 $2:$3",
    r" $": "",
    r"^([a-z]{3} \d\d?) (\d\d:.*) (\d{4})$": "$1 $3 $2",  # Java, and so Ignition
    r"^((?:18|19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d):?(\d\d):?(\d\d)(\D.*)?$": "$1-$2-$3 $4:$5:$6$7",
    r"^((?:18|19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d):?(\d\d)$": "$1-$2-$3 $4:$5",
    r"^((?:18|19|20)\d\d)(\d\d)(\d\d)$": "$1-$2-$3",
    r"^((?:18|19|20)\d\d)(?:[.,]0+)?$": "$1-01-01",
    r"^(\d{4})[-/](\d\d)$": "$1-$2-01",
}
_ISO = {"%Y-%m-%d %H:%M:%S%.f": LOCAL, "%Y-%m-%d %H:%M:%S%.f%#z": OFFSET}
_EXCEL_EPOCH_DAYS = 25569
_YEARS = (1700, 2200)


def parse(texts: pl.Series, is_year_first: bool, zone: str = "UTC") -> pl.DataFrame:
    """For each distinct `text`: its time if the day comes `first`, if it comes `second`, and its
    `kind`. Times of the kinds `OFFSET` and `EPOCH` are in UTC. `zone` tells what `CST` means."""
    left = texts.drop_nulls().unique().to_frame("text")
    found = []
    for form, kind in _ISO.items():
        text = pl.col("text").str.replace("T", " ", literal=True)
        time = text.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        tried = left.with_columns(first=time.dt.replace_time_zone(None))
        is_read = pl.col("first").dt.year().is_between(*_YEARS).fill_null(False)
        found.append(tried.filter(is_read).with_columns(second="first", kind=pl.lit(kind, KIND)))
        left = tried.filter(~is_read).select("text")
        if left.is_empty():
            return pl.concat(found)
    return pl.concat([*found, _parse_any(left, is_year_first, zone)])


def join_date_and_time(date: pl.Series, time: pl.Series) -> pl.Series:
    """One text from two columns, either of which a spreadsheet may have made a number."""
    day, clock = pl.col("day"), pl.col("clock")
    fraction = clock.str.replace(",", ".").cast(pl.Float64, strict=False)
    return (
        pl.DataFrame({"day": as_text(date), "clock": as_text(time)})
        .with_columns(
            pl.when(day.str.contains(r"^\d{5}$"))
            .then(_from_number(day.cast(pl.Float64, strict=False)).dt.date().cast(pl.String))
            .otherwise(day.str.replace(r"[ T]00:00(:00)?(\.0+)?$", ""))
            .alias("day"),
            pl.when(fraction.is_between(0, 1, closed="left"))
            .then(_from_number(fraction + _EXCEL_EPOCH_DAYS).dt.time().cast(pl.String))
            .otherwise(
                clock.str.replace(r"^\d+[-/.]\d+[-/.]\d+[ T](\d+:)", "$1").str.replace(
                    r"^(\d{5})$", "0$1"
                )
            )
            .alias("clock"),
        )
        .select(pl.concat_str(day, (" " + clock).fill_null("")))
        .to_series()
    )


def _parse_any(texts: pl.DataFrame, is_year_first: bool, zone: str) -> pl.DataFrame:
    plain = pl.col("text").str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    for pattern, replacement in _REWRITES.items():
        plain = plain.str.replace(pattern, replacement)
    parts = (
        texts.with_columns(plain=plain)
        .with_columns(
            parts=pl.col("plain").str.extract_groups(_TIME),
            number=pl.col("plain").str.replace(",", ".").cast(pl.Float64, strict=False),
        )
        .unnest("parts")
    )
    a, b, c, number = pl.col("a"), pl.col("b"), pl.col("c"), pl.col("number")
    is_ymd = (a.str.contains(r"^\d{4}$") | is_year_first) & ~c.str.contains(r"^\d{4}$")
    is_mdy, is_dmy = a.str.contains(r"^\D"), b.str.contains(r"^\D")
    ymd, dmy, mdy = _date(a, b, c), _date(c, b, a), _date(c, a, b)
    fixed = pl.when(is_ymd).then(ymd).when(is_mdy).then(mdy).when(is_dmy).then(dmy)
    has_offset = pl.col("zone").is_not_null() | pl.col("sign").is_not_null()
    is_serial = number < 1e6
    kind = (
        pl.when(has_offset)
        .then(pl.lit(OFFSET))
        .when(~is_serial)
        .then(pl.lit(EPOCH))
        .when(pl.col("hour").is_not_null() | (number % 1 > 0))
        .then(pl.lit(LOCAL))
        .otherwise(pl.lit(DATE))
    )
    parts = parts.with_columns(clock=_clock(_zone_minutes(zone)), numeric=_from_number(number))
    times = [
        pl.coalesce(fixed.otherwise(either) + pl.col("clock"), "numeric").alias(name)
        for name, either in (("first", dmy), ("second", mdy))
    ]
    is_plausible = pl.col("first", "second").dt.year().is_between(*_YEARS)
    return parts.select("text", *times, kind=kind.cast(KIND)).with_columns(
        pl.when(is_plausible).then(pl.col("first", "second"))
    )


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    century = pl.when(year < "40").then(pl.lit("20")).otherwise(pl.lit("19"))
    full_year = pl.when(year.str.len_chars() == 2).then(century + year).otherwise(year)
    text = pl.concat_str(full_year, month.replace(_MONTH_NUMBERS), day, separator="-")
    return text.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)


def _zone_minutes(zone: str) -> dict[str, int]:
    seasons = (datetime(2024, month, 15, tzinfo=ZoneInfo(zone)) for month in (1, 7))
    own = {f"{day:%Z}".lower(): day.utcoffset() or timedelta() for day in seasons}
    known = {name: timedelta(hours=hours) for name, hours in _ZONE_HOURS.items()} | own
    return {name: offset // timedelta(minutes=1) for name, offset in known.items()}


def _clock(zone_minutes: dict[str, int]) -> pl.Expr:
    """The time of day less the offset; null if it is not a time of day."""
    hour, minute, second, hours, minutes = (
        pl.col(name).cast(pl.Int64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "hours", "minutes")
    )
    half = pl.col("half")
    is_plain = half.is_null() | (hour > 12)
    hour_of_day = pl.when(is_plain).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    seconds = hour_of_day * 3600 + minute * 60 + second
    zone = pl.col("zone").fill_null("z").replace_strict(zone_minutes, default=None)
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    offset = zone * 60 + sign * (hours * 3600 + minutes * 60)
    micros = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False)
    is_valid = (seconds <= 86400) & (minute < 60) & (second <= 60) & (hours <= 14)
    return pl.when(is_valid).then(
        pl.duration(seconds=seconds - offset, microseconds=micros.fill_null(0), time_unit="us")
    )


def _from_number(number: pl.Expr) -> pl.Expr:
    """An Excel serial from 1927 to 2119, or Unix time from 1973 to 2128 in any of four units."""
    seconds = (number - _EXCEL_EPOCH_DAYS) * 86400
    # A serial with few decimals misses its second a little; one with many can hold milliseconds.
    is_exact = (seconds - seconds.round(3)).abs() < 2e-5
    is_short = (number - number.round(7)).abs() < 1e-11
    serial = pl.when(is_exact & ~is_short).then(seconds.round(3)).otherwise(seconds.round())
    micros = pl.when(number.is_between(1e4, 8e4)).then(serial * 1e6)
    for per_second in (1, 1e3, 1e6, 1e9):
        is_unit = number.is_between(1e8 * per_second, 5e9 * per_second)
        micros = micros.when(is_unit).then(number * (1e6 / per_second))  # type: ignore[assignment]
    return micros.round().cast(pl.Int64).cast(pl.Datetime("us"))
