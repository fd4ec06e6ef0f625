"""What the warehouse records about its own builds and files."""

from warehouse.schema.table import Column, Table

TABLES = (
    Table(
        "builds",
        "One row per published build. The highest `build_id` is the one being read.",
        (
            Column("build_id", "BIGINT", "Counts up from 1.", is_required=True),
            Column("built_at", "TIMESTAMPTZ", "When the build began.", is_required=True),
            Column("as_of", "TIMESTAMPTZ", "No data after this time was used."),
            Column("seconds", "DOUBLE", "How long the work took."),
            Column("run_id", "VARCHAR", "The Dagster run."),
            Column("gridvitals_version", "VARCHAR", "The release that built it."),
            Column("format_version", "INTEGER", "Version of the stored format."),
        ),
        key=("build_id",),
    ),
    Table(
        "build_notes",
        "One row per thing that a user should know about a table, as `status` shows it.",
        (
            Column("name", "VARCHAR", "The table or model.", is_required=True),
            Column("note", "VARCHAR", "What to know.", is_required=True),
        ),
    ),
    Table(
        "internal.parts",
        "One row per Parquet file of the store that this build reads.",
        (
            Column("name", "VARCHAR", "The series."),
            Column("file", "VARCHAR", "File name within `store/`."),
            Column("row_count", "BIGINT", "Rows in the file."),
            Column("first_ts", "TIMESTAMPTZ", "Earliest time in the file."),
            Column("last_ts", "TIMESTAMPTZ", "Latest time in the file."),
        ),
    ),
    Table(
        "internal.changes",
        "One row per change to a table that some asset has yet to catch up with.",
        (
            Column("change_id", "BIGINT", "Counts up."),
            Column("name", "VARCHAR", "The table, view or model that changed."),
            Column("asset_ids", "VARCHAR[]", "The assets touched; NULL for all."),
            Column("start_ts", "TIMESTAMPTZ", "Start of the period touched; NULL for open."),
            Column("end_ts", "TIMESTAMPTZ", "End of the period, exclusive; NULL for open."),
        ),
    ),
    Table(
        "internal.marks",
        "One row per Dagster asset: what it had seen when it was last up to date.",
        (
            Column("name", "VARCHAR", "The asset."),
            Column("change_id", "BIGINT", "The newest change that it had seen."),
            Column("recipe", "VARCHAR", "The release and the settings that it ran with."),
            Column("as_of", "TIMESTAMPTZ", "The as-of time that it ran with."),
            Column("build_id", "BIGINT", "The build in which it last ran."),
            Column("data_version", "BIGINT", "The change after which it was last different."),
        ),
    ),
    Table(
        "internal.user_views",
        "One row per view made from a user's own `.sql` file.",
        (Column("name", "VARCHAR", "The view."),),
    ),
    Table(
        "internal.macros",
        "One row per macro, to tell when its definition changes.",
        (Column("name", "VARCHAR", "The macro."), Column("statement", "VARCHAR", "Its SQL.")),
    ),
)
