"""Whether the inputs still look as the models knew them, and whether past predictions came true."""

from warehouse.schema.table import AS_OF, ASSET_ID, MODEL_VERSION, Column, Table

_MODEL = Column("model", "VARCHAR", "The prediction.")
_SUBJECT = Column("subject", "VARCHAR", "The defect type, horizon or target; NULL for none.")

TABLES = (
    Table(
        "input_drift",
        "One row per serving model and input feature: the time since its training (from one day "
        "to the last 30), or today's register, against the data that it was trained on.",
        (
            _MODEL,
            MODEL_VERSION,
            Column("input", "VARCHAR", "`readings`, `alarms` or `assets`."),
            Column("feature", "VARCHAR", "A tag, the mix of alarms, or a register column."),
            Column("reference_n", "BIGINT", "Hourly values, alarms or cases in the training."),
            Column("recent_n", "BIGINT", "Recent cases."),
            Column("psi", "DOUBLE", "Population stability index; NULL with under 10 cases a bin."),
            Column(
                "usual_psi",
                "DOUBLE",
                "The 95th percentile of `psi` over equally long stretches of the training data.",
            ),
            Column("is_drifting", "BOOLEAN", "`psi` exceeds `usual_psi`, if any, by over 0.25."),
        ),
    ),
    Table(
        "prediction_outcomes",
        "One row per past prediction whose period has ended, beside what then happened.",
        (
            _MODEL,
            _SUBJECT,
            ASSET_ID,
            AS_OF,
            Column("predicted", "DOUBLE", "The probability, index or hours that were predicted."),
            Column("actual", "DOUBLE", "1 or 0 for a probability; else the index or the hours."),
            Column("has_happened", "BOOLEAN", "The defect, repair or limit came in the period."),
            Column("is_flagged", "BOOLEAN", "It was a warning, advice, or a time within reach."),
            Column(
                "is_right",
                "BOOLEAN",
                "The warning or its absence, or the first action advised, was right; or the "
                "outcome lay in the 80% interval. NULL for `defect_risk`, which makes no call.",
            ),
            MODEL_VERSION,
        ),
    ),
    Table(
        "track_record",
        "One row per prediction, subject and quarter: `prediction_outcomes` summed up.",
        (
            _MODEL,
            _SUBJECT,
            Column("quarter", "TIMESTAMPTZ", "Start of the quarter of the predictions, in UTC."),
            Column("predictions", "BIGINT", "Those whose outcome is known."),
            Column("share_right", "DOUBLE", "The share with `is_right`."),
            Column("flagged", "BIGINT", "Those with `is_flagged`."),
            Column("share_flagged_right", "DOUBLE", "The share of those with `is_right`."),
            Column("happened", "BIGINT", "Those with `has_happened`."),
            Column("share_happened_flagged", "DOUBLE", "The share of those with `is_flagged`."),
            Column("mean_predicted", "DOUBLE", "Near `mean_actual` if the model is calibrated."),
            Column("mean_actual", "DOUBLE", "The mean outcome."),
            Column("rmse", "DOUBLE", "Root mean squared difference of the two."),
        ),
    ),
)
