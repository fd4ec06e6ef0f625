"""The six tables that a user's exports feed."""

from warehouse.schema.table import ASSET_ID, Column, Table

ORIGIN = (
    Column("file_id", "INTEGER", "The file that the row came from.", is_hidden=True),
    Column("line", "INTEGER", "Its line there.", is_hidden=True),
)

ASSETS = Table(
    "assets",
    "The register: one row per asset. Further columns of the export are kept as attributes.",
    (
        Column("asset_id", "VARCHAR", "The asset's id, as text.", is_required=True),
        Column("parent_id", "VARCHAR", "The asset that this one is part of."),
        Column("asset_type", "VARCHAR", "Kind of equipment."),
        Column("manufacturer", "VARCHAR", "Who made it."),
        Column("model", "VARCHAR", "The manufacturer's model name."),
        Column("site", "VARCHAR", "Plant or substation; one operator position for alarm rates."),
        Column("commissioned_on", "TIMESTAMPTZ", "When it entered service."),
        Column("retired_on", "TIMESTAMPTZ", "When it left service."),
        Column("criticality", "DOUBLE", "How much its failure matters; higher is more."),
        Column("latitude", "DOUBLE", "Degrees north."),
        Column("longitude", "DOUBLE", "Degrees east."),
    ),
    key=("asset_id",),
    is_open=True,
)
TAGS = Table(
    "tags",
    "One row per measured signal and scope: one asset, one asset type, or every asset.",
    (
        Column("tag", "VARCHAR", "The signal's name, as in `readings`.", is_required=True),
        Column("asset_id", "VARCHAR", "The one asset that this row is for."),
        Column("asset_type", "VARCHAR", "The type of asset that this row is for."),
        Column("component", "VARCHAR", "The part of the asset that the signal describes."),
        Column("unit", "VARCHAR", "Unit of measure."),
        Column("limit_low", "DOUBLE", "Lower warning limit, where the index is 0."),
        Column("limit_high", "DOUBLE", "Upper warning limit, where the index is 0."),
        Column("nominal", "DOUBLE", "The ideal value."),
        Column("weight", "DOUBLE", "The tag's weight in its component's index; 1 if empty."),
        Column("role", "VARCHAR", "`condition`, or `context` for load, ambient and on/off."),
    ),
    key=("tag", "asset_id", "asset_type"),
)
READINGS = Table(
    "readings",
    "One row per asset, tag and time.",
    (
        ASSET_ID,
        Column("tag", "VARCHAR", "The signal's name.", is_required=True),
        Column("ts", "TIMESTAMPTZ", "When it was measured.", is_required=True),
        Column("value", "DOUBLE", "The measured value; on/off is 1 and 0.", is_required=True),
        Column("quality", "VARCHAR", "The export's quality flag. Only good readings are loaded."),
        *ORIGIN,
    ),
    key=("asset_id", "tag", "ts"),
    is_series=True,
)
ALARMS = Table(
    "alarms",
    "One row per alarm raised. It has a code, a message or both.",
    (
        ASSET_ID,
        Column("ts", "TIMESTAMPTZ", "When it was raised.", is_required=True),
        Column("code", "VARCHAR", "The alarm's code."),
        Column("message", "VARCHAR", "The alarm's text."),
        Column("cleared_at", "TIMESTAMPTZ", "When it ended."),
        Column("priority", "VARCHAR", "The priority that the control system gave it."),
        *ORIGIN,
    ),
    key=("asset_id", "ts", "code", "message"),
    is_series=True,
)
REPAIRS = Table(
    "repairs",
    "One row per action of a work order.",
    (
        ASSET_ID,
        Column("ts", "TIMESTAMPTZ", "When the work was done.", is_required=True),
        Column("action", "VARCHAR", "What was done, in the work order's words.", is_required=True),
        Column("component", "VARCHAR", "The part that was worked on."),
        Column("is_planned", "BOOLEAN", "Scheduled work, as against an answer to a fault."),
    ),
    key=("asset_id", "ts", "action", "component"),
)
DEFECTS = Table(
    "defects",
    "One row per defect or failure found.",
    (
        ASSET_ID,
        Column("ts", "TIMESTAMPTZ", "When it occurred or was found.", is_required=True),
        Column("ended_at", "TIMESTAMPTZ", "When the asset was healthy again."),
        Column("defect_type", "VARCHAR", "Kind of defect."),
        Column("level", "VARCHAR", "Severity, in the user's own levels."),
    ),
    key=("asset_id", "ts", "defect_type"),
)

TABLES = (ASSETS, TAGS, READINGS, ALARMS, REPAIRS, DEFECTS)
