"""The probability of a defect: a weighted vote per kind of asset and defect type."""

from udfs.features import SQL_TYPE
from udfs.functions import Function

FUNCTIONS = (
    Function(
        "score_defects",
        ("INTEGER", SQL_TYPE),
        "STRUCT(defect_type VARCHAR, probability DOUBLE, is_warning BOOLEAN, threshold DOUBLE, "
        "lead_hours DOUBLE, tag VARCHAR, top_tags VARCHAR, algorithm VARCHAR)[]",
        "udfs.defects.model:DefectModel",
    ),
)
