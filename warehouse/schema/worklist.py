"""What to do, and in which order."""

from dataclasses import replace

from warehouse.schema.table import AS_OF, ASSET_ID, Column, Table, prediction

URGENCIES = ("now", "soon", "unknown", "watch", "planned")

WORKLIST = Table(
    "worklist",
    "One row per asset in service that needs attention: by urgency, then by priority.",
    (
        Column("rank", "BIGINT", "1 is first.", is_required=True),
        ASSET_ID,
        Column(
            "urgency",
            "VARCHAR",
            "`now`: in alert or close to failure; `soon`: a warning or an advised repair; "
            "`unknown`: its data cannot say; `watch`: an early sign; `planned`: an inspection.",
            is_required=True,
        ),
        Column("reason", "VARCHAR", "Why it is listed, most urgent first.", is_required=True),
        Column("action", "VARCHAR", "What to do.", is_required=True),
        Column("due_at", "TIMESTAMPTZ", "When the action is due.", is_required=True),
        Column("priority", "DOUBLE", "Criticality times the strength of its most urgent finding."),
        Column("criticality", "DOUBLE", "From `assets`; the fleet's median where it has none."),
        Column("sources", "VARCHAR", "What listed it: `condition`, `alarms`, `data`, `register`."),
        Column("asset_type", "VARCHAR", "As in `assets`."),
        Column("site", "VARCHAR", "As in `assets`."),
        AS_OF,
        Column("model_version", "VARCHAR", "The model behind its most urgent finding, if any."),
    ),
    key=("rank",),
    rules=(f"urgency IN {URGENCIES}",),
)

_, _LIVE, _HISTORY = prediction(WORKLIST)

TABLES = (WORKLIST, replace(_LIVE, description="The same rows as `worklist`."), _HISTORY)
