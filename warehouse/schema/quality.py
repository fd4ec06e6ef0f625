"""What is wrong with the readings and the limits."""

from warehouse.schema.table import ASSET_ID, Column, Table

DATA_QUALITY = Table(
    "data_quality",
    "One row per asset, tag and kind of problem found in the readings or the limits.",
    (
        ASSET_ID,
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

TABLES = (DATA_QUALITY,)
