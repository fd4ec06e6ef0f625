"""Defect risk from the register: whether an asset will have a defect, of which level, and why.

Each function takes an asset's bins: per feature, the `position` of its row in `woe`.
"""

from udfs.functions import Function

_MODEL = "udfs.risk.model:RiskModel"
_BINS = ("USMALLINT[]",)

FUNCTIONS = (
    Function("risk_probability", _BINS, "DOUBLE", _MODEL),
    Function("risk_levels", _BINS, "STRUCT(level VARCHAR, probability DOUBLE)[]", _MODEL, "rank"),
    Function("risk_reasons", _BINS, "VARCHAR", _MODEL, "explain"),
)
