"""The probability of a defect, the warnings that follow from it, and their backtest."""

from warehouse.schema.table import ASSET_ID, MODEL_VERSION, Column, Table, prediction

UNTYPED = "unspecified"

_TYPE = Column("defect_type", "VARCHAR", f"As in `defects`; `{UNTYPED}` for those without a type.")
_KIND = Column("kind", "INTEGER", "A group of assets of one type with like tags.")
_LEAD = Column("lead_hours", "DOUBLE", "How far ahead the probability looks.")
_ALGORITHM = Column(
    "algorithm", "VARCHAR", "`vote`, `paper_vote`, or a baseline: `index_alone` or `base_rate`."
)
_DEFECT_TS = Column("ts", "TIMESTAMPTZ", "The time of the defect.", is_required=True)
_WARNING_HOURS = Column(
    "warning_hours", "DOUBLE", "How long before the defect its warning began; NULL if none did."
)
_PEAK = Column("peak_probability", "DOUBLE", "The highest probability in the lead time before it.")
_FALSE_RATE = Column(
    "false_warnings_per_asset_year",
    "DOUBLE",
    "Of this defect type on assets of this kind, over the period that the backtest held back.",
)

DEFECT_PROBABILITY = Table(
    "defect_probability",
    "One row per asset, hour and defect type that assets of its kind have had. Rows up to the "
    "model's `data_end` are hindsight: judge it by `warning_backtest`.",
    (
        ASSET_ID,
        Column("ts", "TIMESTAMPTZ", "No reading after this time was used.", is_required=True),
        _TYPE,
        Column("probability", "DOUBLE", "Of this defect within `lead_hours`.", is_required=True),
        Column("is_warning", "BOOLEAN", "It is at or above `threshold`.", is_required=True),
        Column("threshold", "DOUBLE", "Where a warning starts; NULL if the model never warns."),
        _LEAD,
        Column("tag", "VARCHAR", "In a warning, the tag that drives it most."),
        Column("top_tags", "VARCHAR", "In a warning, up to three driving tags, strongest first."),
        _ALGORITHM,
        MODEL_VERSION,
    ),
    key=("asset_id", "defect_type", "ts"),
    rules=("probability BETWEEN 0 AND 1",),
    is_series=True,
)
WARNINGS = Table(
    "warnings",
    "One row per episode in which an asset's defect probability, index or time remaining called "
    "for attention. An open episode tells of now, and a closed one of its worst moment.",
    (
        ASSET_ID,
        Column("started_at", "TIMESTAMPTZ", "Its first signal."),
        Column("ended_at", "TIMESTAMPTZ", "Its last signal; NULL while it is open."),
        Column("is_open", "BOOLEAN", "Its asset's readings have not shown it to be over."),
        Column("is_stale", "BOOLEAN", "It is open and the readings have stopped."),
        Column("state", "VARCHAR", "`watch`, `warning` or `close to failure`."),
        Column("defect_type", "VARCHAR", "The defect warned of; NULL if no model warned."),
        Column("probability", "DOUBLE", "Of that defect at its peak; while open, the highest now."),
        Column("tci", "DOUBLE", "The asset's index: now, or a closed episode's lowest alert."),
        Column("hours_left", "DOUBLE", "While open: until `target`; NULL if not in sight."),
        Column("hours_left_low", "DOUBLE", "Early end of its 80% interval."),
        Column("hours_left_high", "DOUBLE", "Late end of its 80% interval."),
        Column("target", "VARCHAR", "`limit` or `defect`, whichever is expected first."),
        Column("tag", "VARCHAR", "The tag to look at."),
        Column("signals", "VARCHAR", "What raised it: `probability`, `index`, `time remaining`."),
        Column("is_hindsight", "BOOLEAN", "It is closed, and the model learned from it."),
    ),
    key=("asset_id", "started_at"),
)
WARNING_BACKTEST = Table(
    "warning_backtest",
    "One row per defect of an asset with readings: whether a model that had not seen it warned.",
    (
        ASSET_ID,
        _DEFECT_TS,
        _TYPE,
        Column("is_tested", "BOOLEAN", "There is an out-of-sample result; if not, see `note`."),
        Column("is_warned", "BOOLEAN", "A warning was on in its lead time; NULL if not tested."),
        _WARNING_HOURS,
        _PEAK,
        _FALSE_RATE,
        _LEAD,
        _ALGORITHM,
        Column("note", "VARCHAR", "How it was tested, or why it could not be."),
        MODEL_VERSION,
    ),
    key=("asset_id", "ts", "defect_type"),
)

TABLES = (
    *prediction(DEFECT_PROBABILITY),
    WARNINGS,
    WARNING_BACKTEST,
    Table(
        "internal.defect_kinds",
        "One row per asset that the serving defect model scores.",
        (ASSET_ID, _KIND),
        key=("asset_id",),
    ),
    Table(
        "internal.defect_scorers",
        "One row per version of the defect model, kind of asset and defect type.",
        (
            MODEL_VERSION,
            _KIND,
            _TYPE,
            _ALGORITHM,
            _LEAD,
            _FALSE_RATE,
            Column("data_end", "TIMESTAMPTZ", "It saw no data after this time."),
            Column("tested_from", "TIMESTAMPTZ", "Start of the held-back period, if there is one."),
        ),
    ),
    Table(
        "internal.defect_trials",
        "One row per version of the defect model and defect that its backtest held back.",
        (MODEL_VERSION, ASSET_ID, _DEFECT_TS, _TYPE, _WARNING_HOURS, _PEAK),
    ),
)
