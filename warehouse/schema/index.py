"""The condition index: its grid, its limits, and the health of tags, components and assets."""

from warehouse.schema.table import ASSET_ID, Column, Table

TAG = Column("tag", "VARCHAR", "The signal's name.", is_required=True)
TS = Column(
    "ts",
    "TIMESTAMPTZ",
    "The time of the asset's last reading in the interval. Nothing later went into the row.",
    is_required=True,
)
COMPONENT = Column("component", "VARCHAR", "The part of the asset; `general` if `tags` names none.")
TCI = Column(
    "tci",
    "DOUBLE",
    "Technical condition index: 1 near nominal, 0 at a limit, negative beyond, NULL if unknown.",
)
WORST_TAG = Column("worst_tag", "VARCHAR", "The tag with the lowest index.")
COVERAGE = Column("coverage", "DOUBLE", "The share, by weight, of its tags whose index is known.")
ROLE = Column("role", "VARCHAR", "`condition`, or `context`, which has no index.")
VALUE = Column("value", "DOUBLE", "The mean of the interval's readings, or the held value.")
STATE = Column(
    "state",
    "VARCHAR",
    "`measured`, `held` from an earlier interval, or `frozen`: stuck on one value.",
)
EXPECTED = Column(
    "expected", "DOUBLE", "The healthy value in this context; without context, the nominal value."
)
RESIDUAL = Column("residual", "DOUBLE", "`value` less `expected`.")

ASSET_INTERVALS = Table(
    "asset_intervals",
    "One row per asset that has an index: the length of its intervals.",
    (
        ASSET_ID,
        Column(
            "interval_seconds",
            "BIGINT",
            "A row of the health tables lies in interval `ceil(epoch(ts) / interval_seconds)`.",
            is_required=True,
        ),
        Column("hold_seconds", "BIGINT", "How long its index stands without a new reading."),
        Column("stale_seconds", "BIGINT", "After this long without a reading, it is stale."),
        Column("has_readings", "BOOLEAN", "False for a parent known only through its children."),
    ),
    key=("asset_id",),
    rules=("interval_seconds > 0",),
)
TAG_LIMITS = Table(
    "tag_limits",
    "One row per asset and tag: the limits in force, given in `tags` or learned.",
    (
        ASSET_ID,
        TAG,
        COMPONENT,
        ROLE,
        Column("unit", "VARCHAR", "Unit of measure."),
        Column("weight", "DOUBLE", "The tag's weight in its component."),
        Column("limit_low", "DOUBLE", "Where the index is 0 on the low side; NULL for no limit."),
        Column("nominal", "DOUBLE", "The ideal value."),
        Column("limit_high", "DOUBLE", "Where the index is 0 on the high side; NULL for no limit."),
        Column("is_learned", "BOOLEAN", "The limits come from healthy history."),
        Column("is_provisional", "BOOLEAN", "Learned from little history: renewed as it grows."),
        Column(
            "has_context",
            "BOOLEAN",
            "Its expected value follows the context tags. Learned limits then bound "
            "`nominal + residual`, and widen in a context that was not learned from.",
        ),
        Column("learned_from", "TIMESTAMPTZ", "The first reading that anything was learned from."),
        Column("learned_until", "TIMESTAMPTZ", "The last reading that anything was learned from."),
        Column("problem", "VARCHAR", "Why a condition tag has no index, or a limit is not used."),
    ),
    key=("asset_id", "tag"),
)
TAG_VALUES = Table(
    "tag_values",
    "One row per asset, tag and interval, context included: the readings lined up.",
    (ASSET_ID, TAG, TS, ROLE, VALUE, STATE),
    key=("asset_id", "tag", "ts"),
)
TAG_HEALTH = Table(
    "tag_health",
    "One row per asset, condition tag and interval in which the tag has a value.",
    (ASSET_ID, TAG, TS, COMPONENT, TCI, VALUE, EXPECTED, RESIDUAL, STATE),
    key=("asset_id", "tag", "ts"),
)
COMPONENT_HEALTH = Table(
    "component_health",
    "One row per asset, component and interval.",
    (ASSET_ID, COMPONENT, TS, TCI, WORST_TAG, COVERAGE),
    key=("asset_id", "component", "ts"),
)
ASSET_HEALTH = Table(
    "asset_health",
    "One row per asset and interval in which it, or an asset below it, has a reading.",
    (
        ASSET_ID,
        TS,
        TCI,
        WORST_TAG,
        Column("worst_component", "VARCHAR", "The component of the worst tag."),
        Column("worst_asset_id", "VARCHAR", "The asset of the worst tag: itself or one below it."),
        COVERAGE,
        Column("is_alert", "BOOLEAN", "The index has stayed at or below 0.", is_required=True),
    ),
    key=("asset_id", "ts"),
    rules=("tci <= 1", "coverage BETWEEN 0 AND 1"),
    is_series=True,
)
ASSET_CONDITION = Table(
    "asset_condition",
    "One row per asset that has an index: its condition at the as-of time.",
    (
        ASSET_ID,
        Column("ts", "TIMESTAMPTZ", "The time of its newest row in `asset_health`."),
        Column(
            "state",
            "VARCHAR",
            "`alert`; `beyond limit`: not yet for long enough to alert; `within limits`; "
            "`partial`: the same, but some tags are unknown; `unknown`: stale, frozen or without "
            "limits.",
        ),
        Column("is_stale", "BOOLEAN", "Its readings stopped for longer than its hold."),
        TCI,
        WORST_TAG,
        COVERAGE,
        Column("was_alert", "BOOLEAN", "Its newest row is an alert, stale or not."),
    ),
    key=("asset_id",),
)

TABLES = (
    ASSET_INTERVALS,
    TAG_LIMITS,
    TAG_VALUES,
    TAG_HEALTH,
    COMPONENT_HEALTH,
    ASSET_HEALTH,
    ASSET_CONDITION,
)
