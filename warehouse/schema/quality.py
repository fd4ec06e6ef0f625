"""What is wrong with the readings and the limits."""

from warehouse.schema.table import ASSET_ID, Column, Table

DATA_QUALITY = Table(
    "data_quality",
    "One row per asset, tag and kind of problem found in the readings or the limits.",
    (
        Column("asset_id", "VARCHAR", "The asset; NULL for limits that apply to no readings."),
        Column("tag", "VARCHAR", "The signal; NULL where the whole asset is meant."),
        Column(
            "problem",
            "VARCHAR",
            "`gap`, `frozen`, `spike`, `stale`, `inverted_limits` or `no_limits`.",
        ),
        Column("first_ts", "TIMESTAMPTZ", "When it first showed."),
        Column("last_ts", "TIMESTAMPTZ", "When it last showed."),
        Column("n", "BIGINT", "How many gaps, spikes or frozen intervals there were."),
        Column("is_current", "BOOLEAN", "It still holds at the as-of time."),
        Column("detail", "VARCHAR", "The problem in words."),
    ),
    key=("asset_id", "tag", "problem"),
)

STRETCHES = Table(
    "internal.stretches",
    "One row per unbroken run of a tag's readings of one kind, cut at midnight UTC.",
    (
        ASSET_ID,
        Column("tag", "VARCHAR", "The signal."),
        Column("kind", "VARCHAR", "`read` (any reading), `frozen` or `far` from usual."),
        Column("ts", "TIMESTAMPTZ", "Its first interval."),
        Column("last_ts", "TIMESTAMPTZ", "Its last interval."),
        Column("n", "BIGINT", "How many intervals it has."),
        Column("low", "DOUBLE", "Its lowest reading."),
        Column("high", "DOUBLE", "Its highest reading."),
        Column("extremity", "DOUBLE", "Above 1, its farthest reading is extreme."),
    ),
    key=("asset_id", "tag", "kind", "ts"),
    is_series=True,
)

TABLES = (DATA_QUALITY, STRETCHES)
