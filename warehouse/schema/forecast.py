"""The forecast of the index, and the time that remains."""

from dataclasses import replace

from warehouse.schema.table import AS_OF, ASSET_ID, MODEL_VERSION, Column, Table, prediction

_ORIGIN = replace(
    AS_OF,
    description="The asset's newest index: hours count from here, and nothing later was used.",
)
_IS_STALE = Column(
    "is_stale",
    "BOOLEAN",
    "The asset's readings have stopped: the row speaks of `as_of`, and its state now is unknown.",
    is_required=True,
)

HEALTH_FORECAST = Table(
    "health_forecast",
    "One row per asset and horizon: where its condition index is heading.",
    (
        ASSET_ID,
        _ORIGIN,
        Column("horizon_hours", "DOUBLE", "How long after `as_of`.", is_required=True),
        Column("tci", "DOUBLE", "The expected index then.", is_required=True),
        Column("tci_low", "DOUBLE", "Lower end of the 80% interval.", is_required=True),
        Column("tci_high", "DOUBLE", "Upper end of the 80% interval.", is_required=True),
        Column("method", "VARCHAR", "`lstm`, or the baseline it did not beat for this asset type."),
        _IS_STALE,
        MODEL_VERSION,
    ),
    key=("asset_id", "horizon_hours"),
    rules=("tci_low <= tci AND tci <= tci_high AND tci_high <= 1",),
)
TIME_REMAINING = Table(
    "time_remaining",
    "One row per asset and target: how long until the index reaches its limit, or until a defect.",
    (
        ASSET_ID,
        _ORIGIN,
        Column("target", "VARCHAR", "`limit` or `defect`.", is_required=True),
        Column("hours", "DOUBLE", "Hours after `as_of`; NULL if not within `max_hours`."),
        Column("hours_low", "DOUBLE", "Early end of the 80% interval; NULL as for `hours`."),
        Column("hours_high", "DOUBLE", "Late end of the 80% interval; NULL as for `hours`."),
        Column("tag", "VARCHAR", "For `limit`, the tag that gets there first."),
        Column(
            "method",
            "VARCHAR",
            "`trend` for the limit; `survival network`, or `age alone` where the tags add nothing.",
        ),
        _IS_STALE,
        MODEL_VERSION,
    ),
    key=("asset_id", "target"),
    rules=(
        "target IN ('limit', 'defect')",
        "hours_low >= 0",
        "coalesce(hours_low, 'inf') <= coalesce(hours, 'inf')",
        "coalesce(hours, 'inf') <= coalesce(hours_high, 'inf')",
    ),
)

OUTLOOK_ASSETS = Table(
    "internal.outlook_assets",
    "One row per asset that has an index: what the forecast and the time remaining need of it.",
    (
        ASSET_ID,
        Column("asset_type", "VARCHAR", "Empty text if the register gives none."),
        Column("has_readings", "BOOLEAN", "False for a parent known only through its children."),
        Column("interval_seconds", "DOUBLE", "As in `asset_intervals`."),
        Column("step_seconds", "DOUBLE", "The forecast reads one index in each such span."),
        Column("hold_seconds", "DOUBLE", "After this long without an index it is stale."),
        Column("gap_seconds", "DOUBLE", "A longer hole in its index ends a window."),
        Column("lookback_hours", "DOUBLE", "How far back a decline is looked for."),
        Column("first_ts", "TIMESTAMPTZ", "Its first index."),
        Column("last_ts", "TIMESTAMPTZ", "Its newest index row."),
        Column("last_known_ts", "TIMESTAMPTZ", "Its newest index that is not NULL."),
        Column("renewals", "DOUBLE[]", "Its repairs and ends of defects, in seconds since 1970."),
    ),
    key=("asset_id",),
)

TABLES = (OUTLOOK_ASSETS, *prediction(HEALTH_FORECAST), *prediction(TIME_REMAINING))
