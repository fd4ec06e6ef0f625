"""The model registry."""

from warehouse.schema.table import Column, Table

_MODEL = Column("model", "VARCHAR", "The prediction that the model makes.", is_required=True)
_VERSION = Column("model_version", "VARCHAR", "A digest of the trained model.")
_TRAINING = (
    Column("algorithm", "VARCHAR", "What is served: a learner, or a baseline by its own name."),
    Column("note", "VARCHAR", "How far the model can be trusted, or what it needs."),
    Column("verdict", "VARCHAR", "How it compared with the version serving at the time."),
    Column("trained_at", "TIMESTAMPTZ", "When it was trained."),
    Column("data_start", "TIMESTAMPTZ", "Earliest data that it learned from."),
    Column("data_end", "TIMESTAMPTZ", "It saw no data after this time."),
    Column("settings", "VARCHAR", "The settings that it was trained under, as JSON."),
    Column("parameters", "VARCHAR", "What training chose, as JSON."),
    Column("seed", "INTEGER", "The random seed."),
    Column("libraries", "VARCHAR", "Versions of the libraries, as JSON."),
    Column("train_seconds", "DOUBLE", "Time taken by training and its backtest."),
)
_METRIC = (
    Column("subject", "VARCHAR", "The defect type, horizon or level measured; NULL for all."),
    Column("split", "VARCHAR", "The held-back data: `time`, `unseen_assets` and so on."),
    Column("metric", "VARCHAR", "What was measured.", is_required=True),
    Column("value", "DOUBLE", "The model's result."),
    Column("baseline", "VARCHAR", "The naive method beside it."),
    Column("baseline_value", "DOUBLE", "That method's result on the same data."),
    Column("n", "BIGINT", "Cases behind the figure."),
)

TABLES = (
    Table(
        "models",
        "One row per trained version, and one per model that has yet to train or failed to.",
        (
            _MODEL,
            _VERSION,
            Column("status", "VARCHAR", "`serving`, `replaced`, `rejected`, `waiting`, `failed`."),
            Column("is_serving", "BOOLEAN", "The predictions come from this version."),
            Column("is_pinned", "BOOLEAN", "A user chose this version; retraining leaves it."),
            *_TRAINING,
        ),
    ),
    Table(
        "model_metrics",
        "One row per model version and backtest metric, with its naive baseline.",
        (_MODEL, _VERSION, Column("is_serving", "BOOLEAN", "Of the serving version."), *_METRIC),
    ),
    Table(
        "internal.model_versions",
        "One row per trained version.",
        (
            _MODEL,
            _VERSION,
            *_TRAINING,
            Column("is_accepted", "BOOLEAN", "It was no worse than the version before it."),
            Column("is_pinned", "BOOLEAN", "A user chose this version."),
            Column("is_serving", "BOOLEAN", "The predictions come from this version."),
        ),
    ),
    Table(
        "internal.model_payloads",
        "One row per trained version: its arrays, which hold no code.",
        (_VERSION, Column("payload", "BLOB", "A NumPy `.npz` archive.")),
    ),
    Table("internal.model_scores", "One row per version and metric.", (_VERSION, *_METRIC)),
    Table(
        "internal.model_problems",
        "One row per model whose last training did not end in a version.",
        (
            _MODEL,
            Column("status", "VARCHAR", "`waiting` for data, or `failed`."),
            Column("note", "VARCHAR", "What it needs, or the error."),
        ),
    ),
)
