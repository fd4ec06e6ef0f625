"""Defect risk from the register."""

from dataclasses import replace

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
        Column("criticality", "DOUBLE", "From `assets`; the median where it is unknown."),
        Column("level", "VARCHAR", "As in `defect_risk`."),
        Column("reasons", "VARCHAR", "As in `defect_risk`."),
        Column("share_inspected", "DOUBLE", "The share of the fleet down to this rank."),
    ),
)
DEFECT_RISK_LEVELS = Table(
    "defect_risk_levels",
    "One row per asset in `defect_risk` and level.",
    (
        ASSET_ID,
        Column("level", "VARCHAR", "A level of `defects`, in its usual spelling."),
        Column("probability", "DOUBLE", "The chance of this level, given a defect."),
        MODEL_VERSION,
    ),
    key=("asset_id", "level"),
    rules=("probability BETWEEN 0 AND 1",),
)
LEVEL_WEIGHTS = Table(
    "level_weights",
    "One row per level: its weight in `inspection_ranking`.",
    (
        Column("level", "VARCHAR", "As in `defect_risk_levels`."),
        Column("weight", "DOUBLE", "From `risk.level_weights`, or the usual one for its name."),
    ),
    key=("level",),
)
CLEAN_ASSETS = Table(
    "clean_assets",
    "One row per asset commissioned by the as-of time: its dates and place as the model sees them.",
    (
        ASSET_ID,
        Column("commissioned_on", "TIMESTAMPTZ", "NULL where the register's date is impossible."),
        Column("retired_on", "TIMESTAMPTZ", "NULL where it is impossible or yet to come."),
        Column("latitude", "DOUBLE", "Degrees north."),
        Column("longitude", "DOUBLE", "Degrees east."),
        Column("is_location_filled", "BOOLEAN", "The coordinates are another asset's."),
        Column("location_from", "VARCHAR", "That asset: its parent, a sibling or one on its site."),
    ),
    key=("asset_id",),
)
REGISTER_PROFILE = Table(
    "register_profile",
    "One row per column of `assets`: what is missing, and what cleaning did.",
    (
        Column("column_name", "VARCHAR", "The column."),
        Column("n_missing", "BIGINT", "Assets with no value."),
        Column("share_missing", "DOUBLE", "Their share of the register."),
        Column("n_distinct", "BIGINT", "Different values, as spelt."),
        Column("n_set_aside", "BIGINT", "Values that `clean_assets` drops as impossible."),
        Column("n_filled", "BIGINT", "Values that it takes from a similar asset."),
    ),
)
WOE = Table(
    "woe",
    "The serving model's weight-of-evidence lookup: one row per target, feature and bin.",
    (
        Column("target", "VARCHAR", "`defect`, or a level against the other levels."),
        Column("feature", "VARCHAR", "See `risk_features`."),
        Column("bin", "VARCHAR", "A value, a range, `(rare)` or `(missing)`."),
        Column("n", "BIGINT", "Training cases in the bin; an asset is one case per snapshot."),
        Column("events", "BIGINT", "Those of them with the target in the horizon."),
        Column("woe", "DOUBLE", "ln(share of the events / share of the others); above 0 is risky."),
        Column("assets", "BIGINT", "For `defect`: the most assets in the bin at one snapshot."),
        Column("position", "INTEGER", "The bin's place in the order of its feature's bins."),
        Column("lower_bound", "DOUBLE", "A number's bin holds values from this one."),
        Column("upper_bound", "DOUBLE", "It holds values below this one."),
    ),
)
RISK_FEATURES = Table(
    "risk_features",
    "One row per feature of the serving risk model, and per register column that it leaves out.",
    (
        Column("feature", "VARCHAR", "A register column, or a value derived at each snapshot."),
        Column("register_column", "VARCHAR", "The column of `assets` that it comes from."),
        Column("information_value", "DOUBLE", "Σ (share of events − share of others) × WOE."),
        Column("is_used", "BOOLEAN", "The probability or the level depends on it."),
        Column("note", "VARCHAR", "Why it is not used."),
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
_TARGET = Column("target", "VARCHAR", "`defect`, or `level` given a defect.")
RISK_COMPARISON = Table(
    "risk_comparison",
    "What `gridvitals compare` last measured: one row per target and recipe, and per baseline.",
    (
        Column("paper_table", "INTEGER", "The paper's table, 5 to 8; NULL for a baseline."),
        _TARGET,
        Column("encoding", "VARCHAR", "As `risk.encoding`."),
        Column("algorithm", "VARCHAR", "As `risk.algorithm`, or the baseline's name."),
        Column("balancing", "VARCHAR", "As `risk.balancing`."),
        Column("split", "VARCHAR", "What was held back: `time` or `unseen_assets`."),
        Column("n", "BIGINT", "Held-back cases."),
        Column("accuracy", "DOUBLE", "When flagging above the fleet's rate; or of the top level."),
        Column("precision", "DOUBLE", "Of the same decisions; for levels, their mean."),
        Column("recall", "DOUBLE", "Of the same decisions; for levels, their mean."),
        Column("f1", "DOUBLE", "Of the same decisions; for levels, their mean."),
        Column("average_precision", "DOUBLE", "The area under the precision-recall curve."),
        Column("auc", "DOUBLE", "The area under the ROC curve."),
        Column("log_loss", "DOUBLE", "Of the calibrated probabilities."),
        Column("calibration_error", "DOUBLE", "Mean gap between predicted and observed rates."),
        Column("found_in_top_5_percent", "DOUBLE", "Share of the defects in the riskiest 5%."),
        Column("found_in_top_10_percent", "DOUBLE", "Share of the defects in the riskiest 10%."),
        Column("train_seconds", "DOUBLE", "The time to fit and calibrate."),
        AS_OF,
    ),
)
RISK_SEARCH = Table(
    "risk_search",
    "What `gridvitals compare --search` last tried: one row per stage and size of `paper_forest`.",
    (
        _TARGET,
        Column("stage", "VARCHAR", "`curve`, `random` or `grid`."),
        Column("features", "INTEGER", "Features tried at a split."),
        Column("trees", "INTEGER", "Trees in the forest."),
        Column("oob_error", "DOUBLE", "The share of out-of-bag cases classed wrongly."),
        Column("oob_brier", "DOUBLE", "The Brier score on them, which decides."),
        Column("is_chosen", "BOOLEAN", "The fewest trees within 1% of the grid's best score."),
    ),
)
RISK_INPUTS = Table(
    "internal.risk_inputs",
    "One row per asset in service: what `live.defect_risk` scores.",
    (ASSET_ID, Column("bins", "USMALLINT[]", "Per feature, a `woe.position`."), MODEL_VERSION),
    key=("asset_id",),
)
RISK_DAY = Table(
    "internal.risk_day",
    "One row: the moment at which the fleet is described for scoring.",
    (
        Column("snapshot", "INTEGER", "Always 0."),
        Column("day", "DOUBLE", "Days since 1970."),
    ),
)
RISK_PEERS = Table(
    "internal.risk_peers",
    "One row per group of assets that share a history, at that moment.",
    (
        Column("snapshot", "INTEGER", "Always 0."),
        Column("grouping", "VARCHAR", "A ratio feature's slot, or the fleet's kind of event."),
        Column("member", "VARCHAR", "The model, manufacturer or site."),
        Column("assets", "BIGINT", "Its assets in service."),
        Column("total", "BIGINT", "Their events so far."),
    ),
)
_MEMBERS = Column("members", "VARCHAR[]", "A category's values, in lower case and without spaces.")


def _of_every_version(table: Table, *more: Column) -> Table:
    return replace(
        table,
        name=f"internal.{table.name}",
        description=f"`{table.name}` of every version of the model.",
        columns=(*table.columns, *more, MODEL_VERSION),
    )


TABLES = (
    *prediction(DEFECT_RISK),
    *prediction(DEFECT_RISK_LEVELS)[:2],
    INSPECTION_RANKING,
    LEVEL_WEIGHTS,
    CLEAN_ASSETS,
    REGISTER_PROFILE,
    WOE,
    RISK_FEATURES,
    RISK_GAINS,
    RISK_COMPARISON,
    RISK_SEARCH,
    RISK_INPUTS,
    RISK_DAY,
    RISK_PEERS,
    _of_every_version(WOE, _MEMBERS),
    _of_every_version(RISK_FEATURES),
    _of_every_version(RISK_GAINS),
)
