"""Cleaning the register: spellings, impossible dates and missing coordinates."""

from datetime import UTC, datetime

import ibis
import ibis.expr.types as ir
from ibis import _

DAY_SECONDS = 86_400
YEAR_DAYS = 365.25

_EARLIEST = datetime(1800, 1, 1, tzinfo=UTC)
_BLANK = (datetime(1899, 12, 29, tzinfo=UTC), datetime(1900, 1, 2, tzinfo=UTC))
"""Where spreadsheets and databases put an empty date, in any time zone."""


def spelling(text: ir.Value) -> ir.StringValue:
    """What spellings that differ only in case or spacing have in common."""
    return text.lower().re_replace("[\\s\\x00\u00a0\u3000]+", "").nullif("")


def days(time: ir.Value) -> ir.FloatingValue:
    """Days since 1970."""
    return time.epoch_seconds() / DAY_SECONDS


def possible(time: ir.Value) -> ir.TimestampValue:
    return ((time >= _EARLIEST) & ~time.between(*_BLANK)).ifelse(time, None)


def clean(assets: ir.Table, as_of: ir.TimestampScalar, last_year: int) -> ir.Table:
    """The rows of `clean_assets`. A commissioning date after `last_year` is a slip, not a plan."""
    started = possible(assets.commissioned_on)
    started = (started < datetime(last_year + 1, 1, 1, tzinfo=UTC)).ifelse(started, None)
    ended = possible(assets.retired_on)
    is_located = (
        assets.latitude.between(-90, 90)
        & assets.longitude.between(-180, 360)
        & ((assets.latitude != 0) | (assets.longitude != 0))
    )
    rows = assets.select(
        "asset_id",
        "parent_id",
        site=spelling(assets.site),
        asset_type=spelling(assets.asset_type),
        commissioned_on=started,
        retired_on=((ended <= as_of) & (ended >= started).fill_null(True)).ifelse(ended, None),
        latitude=is_located.ifelse(assets.latitude, None),
        longitude=is_located.ifelse(assets.longitude, None),
    ).filter((_.commissioned_on <= as_of).fill_null(True))
    filled = _borrowed_locations(rows)
    return rows.left_join(filled, "asset_id").select(
        "asset_id",
        "commissioned_on",
        "retired_on",
        latitude=rows.latitude.coalesce(filled.north),
        longitude=rows.longitude.coalesce(filled.east),
        is_location_filled=filled.donor.notnull(),
        location_from=filled.donor,
    )


def cleaned(assets: ir.Table, clean_assets: ir.Table) -> ir.Table:
    """The register's own columns, with the clean values, for the assets in `clean_assets`."""
    replaced = {"commissioned_on", "retired_on", "latitude", "longitude"}
    ours = clean_assets.select("asset_id", *sorted(replaced))
    return assets.drop(*replaced).join(ours, "asset_id")


def _borrowed_locations(rows: ir.Table) -> ir.Table:
    """For each asset with no coordinates, those of the most similar asset that stands near it."""
    lost, located = rows.filter(_.latitude.isnull()), rows.filter(_.latitude.notnull())
    likenesses = [
        {"parent_id": "asset_id"},
        {"parent_id": "parent_id"},
        {"site": "site", "asset_type": "asset_type"},
        {"site": "site"},
    ]
    offers = [
        lost.join(
            located.group_by(**likeness).aggregate(donor=_.asset_id.min()), list(likeness)
        ).select("asset_id", "donor", distance=ibis.literal(distance))
        for distance, likeness in enumerate(likenesses)
    ]
    chosen = ibis.union(*offers).group_by("asset_id").aggregate(donor=_.donor.argmin(_.distance))
    places = located.select(donor=_.asset_id, north=_.latitude, east=_.longitude)
    return chosen.join(places, "donor")
