"""The forecast of the condition index."""

from udfs.functions import Function

HISTORY = "STRUCT(epoch DOUBLE, tci DOUBLE)[]"
"""An index over time, in any order, with times in seconds since 1970."""

FUNCTIONS = (
    # forecast_index(version, asset_type, interval_seconds, gap_seconds, renewals, history)
    Function(
        "forecast_index",
        ("VARCHAR", "DOUBLE", "DOUBLE", "DOUBLE[]", HISTORY),
        "STRUCT(horizon_hours DOUBLE, tci DOUBLE, low DOUBLE, high DOUBLE, method VARCHAR)[]",
        "udfs.forecast.model:Forecaster",
    ),
)
