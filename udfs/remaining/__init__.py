"""The hours that remain until the index reaches its limit, and until a defect."""

from udfs import features
from udfs.forecast import HISTORY
from udfs.functions import Function

_HOURS = "hours DOUBLE, low DOUBLE, high DOUBLE"
"""With an 80% interval. Infinity stands for never."""

FUNCTIONS = (
    # hours_to_limit(version, asset_type, interval_seconds, lookback_hours, renewals, history)
    Function(
        "hours_to_limit",
        ("VARCHAR", "DOUBLE", "DOUBLE", "DOUBLE[]", HISTORY),
        f"STRUCT({_HOURS})",
        "udfs.remaining.limit:LimitClock",
    ),
    # hours_to_defect(version, asset_type, hours_since_defect, hours_since_renewal, features)
    Function(
        "hours_to_defect",
        ("VARCHAR", "DOUBLE", "DOUBLE", features.SQL_TYPE),
        f"STRUCT({_HOURS}, method VARCHAR)",
        "udfs.remaining.defect:DefectClock",
    ),
)
