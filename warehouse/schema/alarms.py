"""What is made of the alarm log alone."""

from warehouse.schema.table import ASSET_ID, Column, Table

_ALARM = Column(
    "alarm",
    "VARCHAR",
    "The alarm's code, or else its message in lower case with `#` for each reading.",
    is_required=True,
)
_DESCRIPTION = Column("description", "VARCHAR", "The alarm's first message, without readings.")
_TS = Column("ts", "TIMESTAMPTZ", "When it was raised.", is_required=True)
_IS_MAINTENANCE = Column("is_maintenance", "BOOLEAN", "A crew was at work on the asset.")
_SITE = Column("site", "VARCHAR", "The operator position; `(no site)` for assets without one.")
_MONTH = Column("month", "TIMESTAMPTZ", "Start of the calendar month, in UTC.")
_COUNTS = (
    Column("alarms", "BIGINT", "Alarms raised, chatter included."),
    Column("chatter", "BIGINT", "Those that repeat the last one within `chatter_seconds`."),
    Column("stale_alarms", "BIGINT", "Those active over `stale_hours`; NULL if no end is logged."),
)
_IS_CHATTERING = Column(
    "is_chattering", "BOOLEAN", "An asset raised it `chattering_count` times in `chatter_seconds`."
)

TABLES = (
    Table(
        "alarm_kinds",
        "One row per kind of alarm: a code, or a template of messages.",
        (
            _ALARM,
            _DESCRIPTION,
            Column("example", "VARCHAR", "Its first message, as written."),
            Column("wordings", "BIGINT", "Different messages that it stands for."),
            Column("alarms", "BIGINT", "Times raised, chatter included."),
        ),
        key=("alarm",),
    ),
    Table(
        "internal.alarm_wordings",
        "One row per month, code and message.",
        (
            _MONTH,
            Column("code", "VARCHAR", "As in `alarms`."),
            Column("message", "VARCHAR", "As in `alarms`."),
            Column("description", "VARCHAR", "The message without readings."),
            Column("first_at", "TIMESTAMPTZ", "When it was first raised in the month."),
            Column("n", "BIGINT", "Times raised."),
        ),
        key=("month", "code", "message"),
    ),
    Table(
        "internal.alarm_events",
        "One row per alarm that is not chatter.",
        (ASSET_ID, _TS, _ALARM, _IS_MAINTENANCE),
        key=("asset_id", "ts", "alarm"),
        is_series=True,
    ),
    Table(
        "alarm_sequences",
        "One row per alarm that is not chatter, with its place in the asset's run of alarms.",
        (
            ASSET_ID,
            _TS,
            _ALARM,
            _DESCRIPTION,
            _IS_MAINTENANCE,
            Column("gap_seconds", "DOUBLE", "Time since the asset's previous alarm."),
            Column("sequence_start", "TIMESTAMPTZ", "With `asset_id`, identifies the sequence."),
            Column("position", "BIGINT", "Place in the sequence, from 1."),
        ),
    ),
    Table(
        "alarm_floods",
        "One row per period in which a site raised more alarms than an operator can handle.",
        (
            _SITE,
            Column("started_at", "TIMESTAMPTZ", "When its first alarm was raised."),
            Column("ended_at", "TIMESTAMPTZ", "When the rate had fallen; NULL while it lasts."),
            Column("alarms", "BIGINT", "Alarms raised in it."),
            Column("first_asset_id", "VARCHAR", "The asset that raised the first alarm."),
            Column("first_alarm", "VARCHAR", "Its first alarm; of several at once, first by name."),
            Column("description", "VARCHAR", "The first alarm's message, without readings."),
        ),
        key=("site", "started_at"),
        rules=("ended_at >= started_at",),
    ),
    Table(
        "alarm_flood_members",
        "One row per flood and kind of alarm raised in it, without chatter.",
        (
            _SITE,
            Column("started_at", "TIMESTAMPTZ", "The flood's, as in `alarm_floods`."),
            Column("rank", "INTEGER", "1 was raised by the most assets; of several, the first."),
            _ALARM,
            _DESCRIPTION,
            Column("assets", "BIGINT", "Assets that raised it."),
            Column("alarms", "BIGINT", "Times raised."),
            Column("first_at", "TIMESTAMPTZ", "When it was first raised in the flood."),
        ),
    ),
    Table(
        "internal.alarm_peaks",
        "One row per site and month with alarms.",
        (
            _SITE,
            _MONTH,
            Column("peak_10_minutes", "BIGINT", "As in `alarm_kpis`."),
            Column("first_hour", "BIGINT", "Of its first alarm, counted from 1970."),
            Column("last_hour", "BIGINT", "Of its last alarm, counted from 1970."),
        ),
        key=("site", "month"),
    ),
    Table(
        "internal.alarm_tallies",
        "One row per site, month and kind of alarm.",
        (
            _SITE,
            _MONTH,
            _ALARM,
            *_COUNTS[:2],
            Column("ended", "BIGINT", "Those whose end is logged."),
            Column("stale", "BIGINT", "Those that ended after over `stale_hours`."),
            Column("lingering", "BIGINT", "Those as old with no end, which did not come again."),
            _IS_CHATTERING,
            Column("worst_asset_id", "VARCHAR", "The asset that raised it most."),
        ),
        key=("site", "month", "alarm"),
    ),
    Table(
        "alarm_offenders",
        "One row per site, month and each of its ten most frequent alarms.",
        (
            _SITE,
            _MONTH,
            Column("rank", "INTEGER", "1 is the most frequent."),
            _ALARM,
            _DESCRIPTION,
            Column("share", "DOUBLE", "Its share of the site's alarms in the month."),
            *_COUNTS,
            _IS_CHATTERING,
            Column("worst_asset_id", "VARCHAR", "The asset that raised it most."),
        ),
        key=("site", "month", "rank"),
    ),
    Table(
        "alarm_kpis",
        "One row per site and month with alarms: the operator's load, by ISA-18.2.",
        (
            _SITE,
            _MONTH,
            Column("hours", "DOUBLE", "Hours of the month that the site's log covers."),
            *_COUNTS,
            Column("alarms_per_hour", "DOUBLE", "The average rate."),
            Column("rating", "VARCHAR", "Of that rate: `acceptable`, `manageable`, `overloaded`."),
            Column("peak_10_minutes", "BIGINT", "Most alarms in ten minutes of the clock."),
            Column("floods", "BIGINT", "Floods that started in the month."),
            Column("flood_share", "DOUBLE", "Share of the time spent in flood."),
            Column("is_flood_share_met", "BOOLEAN", "It is under `max_flood_share`."),
            Column("chattering_alarms", "BIGINT", "Kinds of alarm that chattered."),
            Column("top_ten_share", "DOUBLE", "Share of the ten most frequent alarms."),
            Column("is_top_ten_share_met", "BOOLEAN", "It is at most `max_top_ten_share`."),
        ),
        key=("site", "month"),
        rules=("flood_share BETWEEN 0 AND 1.000001",),
    ),
    Table(
        "internal.alarm_steps",
        "One row per month, asset type, alarm and alarm that followed it in that month.",
        (
            _MONTH,
            Column("asset_type", "VARCHAR", "As in `next_alarms`."),
            _ALARM,
            Column("next_alarm", "VARCHAR", "The alarm that came next."),
            Column("transitions", "BIGINT", "How many times."),
            Column("log_gaps", "BIGINT", "The sum of ln(1 + seconds between), in millionths."),
        ),
        key=("month", "asset_type", "alarm", "next_alarm"),
    ),
    Table(
        "next_alarms",
        "A Markov chain: one row per asset type, alarm and alarm that has followed it on an asset.",
        (
            Column("asset_type", "VARCHAR", "As in `assets`; NULL for assets without one."),
            _ALARM,
            Column("rank", "INTEGER", "1 is the likeliest to follow."),
            Column("next_alarm", "VARCHAR", "The alarm that came next."),
            Column("probability", "DOUBLE", "Share of the times that it was this one."),
            Column("transitions", "BIGINT", "How many times that was."),
            Column("typical_gap_seconds", "DOUBLE", "Geometric mean of the time between the two."),
        ),
        key=("asset_type", "alarm", "rank"),
        rules=("probability BETWEEN 0 AND 1",),
    ),
)
