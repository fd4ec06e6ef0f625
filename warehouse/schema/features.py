"""What the models of defects and of time remaining know about an asset at one time."""

from warehouse.schema.table import ASSET_ID, Column, Table

TRENDS = (
    ("mean_6h", "mean", "value", 6),
    ("mean_24h", "mean", "value", 24),
    ("mean_168h", "mean", "value", 168),
    ("slope_24h", "slope", "value", 24),
    ("slope_168h", "slope", "value", 168),
    ("tci_24h", "mean", "tci", 24),
    ("residual_6h", "mean", "residual", 6),
    ("residual_24h", "mean", "residual", 24),
)
"""Name, statistic, column and hours of each trailing window. `udfs.features` lists the names."""
LOWEST_TCI = -2
"""The index has no floor, and one wild reading must not own a week's mean."""

_STATISTICS = {"mean": "Mean", "slope": "Least-squares change per hour"}
_HOUR = Column("ts", "TIMESTAMPTZ", "The end of the hour. Nothing later is used.", is_required=True)

CONDITION_FEATURES = Table(
    "condition_features",
    "One row per asset, tag and hour with readings: the inputs of the condition models.",
    (
        ASSET_ID,
        Column("tag", "VARCHAR", "The signal; NULL for the asset's own index."),
        _HOUR,
        Column("value", "FLOAT", "The hour's mean, with extreme readings held in bounds."),
        Column("tci", "FLOAT", f"The hour's lowest index, not below {LOWEST_TCI}."),
        Column("residual", "FLOAT", "The hour's mean residual."),
        *(
            Column(name, "FLOAT", f"{_STATISTICS[statistic]} of `{column}` over {hours} hours.")
            for name, statistic, column, hours in TRENDS
        ),
    ),
    key=("asset_id", "tag", "ts"),
    is_series=True,
)

TABLES = (CONDITION_FEATURES,)
