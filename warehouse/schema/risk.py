"""Defect risk from the register."""

from warehouse.schema.table import AS_OF, ASSET_ID, MODEL_VERSION, Column, Table, prediction

DEFECT_RISK = Table(
    "defect_risk",
    "One row per asset in service: its chance of a defect within `risk.horizon_days`.",
    (
        ASSET_ID,
        AS_OF,
        Column("probability", "DOUBLE", "Calibrated chance of a defect.", is_required=True),
        Column("level", "VARCHAR", "The likeliest level, given a defect; NULL without levels."),
        Column("level_probability", "DOUBLE", "The chance of that level, given a defect."),
        Column("reasons", "VARCHAR", "What raises this asset's risk most, strongest first."),
        MODEL_VERSION,
    ),
    key=("asset_id",),
    rules=("probability BETWEEN 0 AND 1",),
)
INSPECTION_RANKING = Table(
    "inspection_ranking",
    "One row per asset in `defect_risk`, in the order in which to inspect.",
    (
        Column("rank", "BIGINT", "1 is first."),
        ASSET_ID,
        Column("priority", "DOUBLE", "probability × severity × criticality."),
        Column("probability", "DOUBLE", "As in `defect_risk`."),
        Column("severity", "DOUBLE", "The levels' weights, averaged by their probabilities."),
        Column("criticality", "DOUBLE", "From `assets`; the fleet's median where it has none."),
        Column("level", "VARCHAR", "As in `defect_risk`."),
        Column("reasons", "VARCHAR", "As in `defect_risk`."),
        Column("share_inspected", "DOUBLE", "The share of the fleet down to this rank."),
    ),
)
WOE = Table(
    "woe",
    "The serving model's weight-of-evidence lookup: one row per target, feature and bin.",
    (
        Column("target", "VARCHAR", "`defect`, or a level against the other levels."),
        Column("feature", "VARCHAR", "See `risk_features`."),
        Column("bin", "VARCHAR", "A value, a range, `(rare)` or `(missing)`."),
        Column("n", "BIGINT", "Training rows in the bin; an asset has one per snapshot."),
        Column("events", "BIGINT", "Those of them with the target in the horizon."),
        Column("woe", "DOUBLE", "ln(share of the events / share of the others); above 0 is risky."),
    ),
)
RISK_GAINS = Table(
    "risk_gains",
    "The serving model's backtest: one row per percent of the fleet inspected, riskiest first.",
    (
        Column("share_inspected", "DOUBLE", "From 0.01 to 1."),
        Column("share_found", "DOUBLE", "The share of the defective assets found by then."),
        Column("share_found_by_age", "DOUBLE", "The same when ranking by age alone."),
    ),
)

TABLES = (*prediction(DEFECT_RISK), INSPECTION_RANKING, WOE, RISK_GAINS)
