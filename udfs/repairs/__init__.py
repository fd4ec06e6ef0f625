"""The repair recommender: from an asset's unanswered alarms to its likeliest repairs."""

from udfs.functions import Function

NO_REPAIR = "none"
"""What a manager gives as the right action where no repair was needed."""

FUNCTIONS = (
    Function(
        "recommend_repairs",
        (
            "DOUBLE",  # the time asked about, in seconds since 1970 like the others
            "VARCHAR",  # the asset's type
            "STRUCT(ts DOUBLE, alarm VARCHAR)[]",  # newest first
            "STRUCT(ts DOUBLE, action VARCHAR, kind VARCHAR)[]",  # planned work, and rulings
            "STRUCT(alarm VARCHAR, known_alarm VARCHAR)[]",  # the same for every row
        ),
        "STRUCT(rank INTEGER, action VARCHAR, probability DOUBLE, status VARCHAR,"
        " repair_probability DOUBLE, evidence VARCHAR)[]",
        "udfs.repairs.advice:Adviser",
    ),
)
