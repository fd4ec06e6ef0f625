"""The steps between `readings` and the health tables."""

from warehouse.schema.index import COMPONENT, EXPECTED, ROLE, STATE, TAG, TAG_LIMITS, TS, VALUE
from warehouse.schema.table import ASSET_ID, Column, Table

_SIGNAL = ("asset_id", "tag")
_FIRST_TS = Column("first_ts", "TIMESTAMPTZ", "Its first reading.")
_LIMITS = tuple(c for c in TAG_LIMITS.columns if c.name in ("limit_low", "nominal", "limit_high"))

SAMPLING = Table(
    "internal.sampling",
    "One row per asset and tag: how its first readings are spaced, and how often they change.",
    (
        ASSET_ID,
        TAG,
        _FIRST_TS,
        Column("last_ts", "TIMESTAMPTZ", "The last of the first readings."),
        Column("n", "BIGINT", "How many readings were looked at."),
        Column("gap_seconds", "DOUBLE", "The lower quartile of the time between readings."),
        Column("is_regular", "BOOLEAN", "Most gaps are about that long."),
        Column("change_rate", "DOUBLE", "The share that differ from the last; NULL if on/off."),
    ),
    key=_SIGNAL,
)
SIGNALS = Table(
    "internal.signals",
    "One row per asset and tag that has readings: how it is put on the asset's intervals.",
    (
        ASSET_ID,
        TAG,
        _FIRST_TS,
        Column("interval_seconds", "BIGINT", "The asset's interval."),
        Column("hold_steps", "BIGINT", "For how many intervals a value stands."),
        Column("frozen_steps", "BIGINT", "Intervals on one value that mean it is stuck."),
        Column("longest_rest_steps", "BIGINT", "The same, for a tag that seldom moves."),
        Column("sample_steps", "DOUBLE", "Intervals from one of its readings to the next."),
        Column("is_on_change", "BOOLEAN", "It is logged when it changes, not on a clock."),
    ),
    key=_SIGNAL,
)
TAG_SETTINGS = Table(
    "internal.tag_settings",
    "One row per asset and tag that has readings: what `tags` says of it.",
    (
        ASSET_ID,
        TAG,
        COMPONENT,
        ROLE,
        *(c for c in TAG_LIMITS.columns if c.name in ("unit", "weight")),
        *_LIMITS,
        Column("context_tags", "VARCHAR[]", "The context tags declared for the asset."),
    ),
    key=_SIGNAL,
)
BASELINES = Table(
    "internal.baselines",
    "One row per asset and tag: what was learned of its healthy behaviour, as now in force.",
    (
        ASSET_ID,
        TAG,
        *(c for c in TAG_LIMITS.columns if c.name.startswith(("learned_", "is_provisional"))),
        Column("recipe", "VARCHAR", "The settings and context tags that it was learned with."),
        Column("kind", "VARCHAR", "`analog`, `constant`, `idle`, `on/off` or `counter`."),
        *_LIMITS,
        Column("is_smoothed", "BOOLEAN", "The limits judge a running mean."),
        Column("resting_samples", "BIGINT", "How long a healthy tag may stay on one value."),
        Column("intercept", "DOUBLE", "The expected value before the context's terms."),
        Column("blind_scale", "DOUBLE", "The spread with context over the spread without."),
        Column(
            "terms",
            "STRUCT(context_tag VARCHAR, center DOUBLE, lowest DOUBLE, highest DOUBLE, "
            "linear DOUBLE, square DOUBLE, lagged DOUBLE, doubt DOUBLE)[]",
            "What each context tag adds to the expected value, and to the doubt about it.",
        ),
    ),
    key=_SIGNAL,
)
LATER_BASELINES = Table(
    "internal.later_baselines",
    "Baselines learned from data after the as-of time, kept for when it moves forward again.",
    BASELINES.columns,
    key=(*_SIGNAL, "learned_until"),
)
TAG_RULES = Table(
    "internal.tag_rules",
    "`tag_limits`, with what else the index needs to know of each tag.",
    (
        *TAG_LIMITS.columns,
        _FIRST_TS,
        Column("tag_no", "INTEGER", "Its place among the asset's tags, by name."),
        Column("low_span", "DOUBLE", "From nominal to the lower limit."),
        Column("high_span", "DOUBLE", "From nominal to the upper limit."),
        Column("constant", "DOUBLE", "The one value that it had in all its healthy history."),
    ),
    key=_SIGNAL,
)
TAG_SERIES = Table(
    "internal.tag_series",
    "One row per asset, tag and interval: the readings lined up, with what was expected of them.",
    (
        ASSET_ID,
        TAG,
        TS,
        VALUE,
        STATE,
        EXPECTED,
        Column("low", "DOUBLE", "The interval's lowest reading, unless that is `value`."),
        Column("high", "DOUBLE", "The interval's highest reading, unless that is `value`."),
        Column("level", "DOUBLE", "What learned limits judge, unless that is `value`."),
        Column("last_move", "DOUBLE", "For a held value, its change from the reading before."),
    ),
    key=(*_SIGNAL, "ts"),
    is_series=True,
)
MEMBERS = Table(
    "internal.members",
    "One row per parent and child whose index rolls up into it.",
    (
        ASSET_ID,
        Column("member_id", "VARCHAR", "The child, or the parent itself for its own tags."),
        Column("height", "INTEGER", "The most steps from the parent down to a descendant."),
        _FIRST_TS,
    ),
    key=("asset_id", "member_id"),
)

TABLES = (
    SAMPLING,
    SIGNALS,
    TAG_SETTINGS,
    BASELINES,
    LATER_BASELINES,
    TAG_RULES,
    TAG_SERIES,
    MEMBERS,
)
