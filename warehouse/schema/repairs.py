"""Action labels, repair recommendations and the manager's feedback."""

from warehouse.schema.table import AS_OF, ASSET_ID, MODEL_VERSION, Column, Table, prediction

_TEXT = Column("text", "VARCHAR", "The work order's words.", is_required=True)
_LABEL = Column("action", "VARCHAR", "The action's label: its most frequent spelling.")

ACTION_MAPPING = Table(
    "action_mapping",
    "The user's own labels, from `action_mapping.csv`: one row per text and action.",
    (_TEXT, Column("action", "VARCHAR", "Its label; empty if the text is no repair.")),
    key=("text", "action"),
)
FEEDBACK = Table(
    "feedback",
    "One row per answer of a manager to a recommendation, from the files in `feedback/`.",
    (
        ASSET_ID,
        Column("as_of", "TIMESTAMPTZ", "The `as_of` of the recommendation that was answered."),
        Column("action", "VARCHAR", "The action that was recommended."),
        Column(
            "verdict", "VARCHAR", "`accept` or `reject`; a rating or a right action implies it."
        ),
        Column("rating", "INTEGER", "From 1 (useless) to 5."),
        Column("correct_action", "VARCHAR", "The right action, or `none` for no repair."),
        Column("comment", "VARCHAR", "Free text."),
        Column("given_at", "TIMESTAMPTZ", "When the answer was given, or else first loaded."),
        Column("path", "VARCHAR", "The file in which it was given."),
        Column("line", "BIGINT", "Its line, if that is a dropped file."),
        Column("record", "VARCHAR", "The file that keeps it with its time and action filled in."),
        Column("fingerprint", "VARCHAR", "Identifies a dropped row, so that it is taken once."),
    ),
    rules=("verdict IN ('accept', 'reject')", "rating BETWEEN 1 AND 5"),
)
_ANSWER = (
    ASSET_ID,
    AS_OF,
    Column("action", "VARCHAR", "The action's label; `none` for no repair."),
)

TABLES = (
    ACTION_MAPPING,
    FEEDBACK,
    Table(
        "action_labels",
        "One row per wording in the work orders or the feedback, and action that it names.",
        (
            _TEXT,
            Column("component", "VARCHAR", "The work order's component."),
            _LABEL,
            Column("is_mapped", "BOOLEAN", "The label comes from `action_mapping`."),
            Column("orders", "BIGINT", "Work orders with this wording."),
        ),
        key=("text", "component", "action"),
    ),
    Table(
        "repair_actions",
        "One row per asset, time and action done, under its label.",
        (
            ASSET_ID,
            Column("ts", "TIMESTAMPTZ", "When the work was done.", is_required=True),
            _LABEL,
            Column("is_planned", "BOOLEAN", "As logged; if empty there, whether the text says so."),
        ),
        key=("asset_id", "ts", "action"),
    ),
    Table(
        "internal.alarm_assets",
        "One row per asset that has raised an alarm.",
        (
            ASSET_ID,
            Column("asset_type", "VARCHAR", "As in `assets`."),
            Column("first_at", "TIMESTAMPTZ", "When it raised its first."),
            Column("retired_on", "TIMESTAMPTZ", "As in `assets`."),
        ),
        key=("asset_id",),
    ),
    Table(
        "internal.alarm_vectors",
        "One row per kind of alarm with a text, if `repairs.embeddings` is set.",
        (
            Column("alarm", "VARCHAR", "As in `alarm_kinds`."),
            Column("description", "VARCHAR", "The text that was embedded."),
            Column("vector", "FLOAT[]", "Its embedding, of length 1."),
        ),
        key=("alarm",),
    ),
    Table(
        "alarm_aliases",
        "One row per alarm new to the recommender that it reads as a rewording of a known one.",
        (
            Column("alarm", "VARCHAR", "The new alarm."),
            Column("known_alarm", "VARCHAR", "The alarm that it is read as."),
            Column("similarity", "DOUBLE", "Cosine of their pre-trained embeddings."),
        ),
        key=("alarm",),
    ),
    Table(
        "internal.repair_answers",
        "One row per case and action that a manager has ruled on: the last word on each.",
        (
            *_ANSWER,
            Column("verdict", "VARCHAR", "`accept`, `reject`, or `correct` if given as right."),
            Column("given_at", "TIMESTAMPTZ", "As in `feedback`."),
        ),
        key=("asset_id", "as_of", "action"),
    ),
    Table(
        "internal.repair_lessons",
        "One row per case and action that a manager called right, once there is a correction.",
        (*_ANSWER, Column("given_at", "TIMESTAMPTZ", "As in `feedback`.")),
        key=("asset_id", "as_of", "action"),
    ),
    Table(
        "repair_acceptance",
        "One row per week in which recommendations were made and answered.",
        (
            Column("week", "TIMESTAMPTZ", "Start of the recommendations' week: Monday, in UTC."),
            Column("answers", "BIGINT", "Recommendations answered."),
            Column("accepted", "BIGINT", "Those accepted."),
            Column("rejected", "BIGINT", "Those rejected."),
            Column("corrected", "BIGINT", "Those rejected with the right action."),
            Column("acceptance_rate", "DOUBLE", "Accepted, of those accepted or rejected."),
            Column("acceptance_rate_to_date", "DOUBLE", "The same over all weeks so far."),
            Column("mean_rating", "DOUBLE", "Of those that were rated."),
        ),
    ),
    *prediction(
        Table(
            "repair_recommendations",
            "One row per asset with an alarm log and each of its three likeliest repairs.",
            (
                ASSET_ID,
                AS_OF,
                Column("rank", "INTEGER", "1 is the likeliest.", is_required=True),
                Column("action", "VARCHAR", "The repair, as labelled in `repair_actions`."),
                Column("probability", "DOUBLE", "That the visit includes it, if one is needed."),
                Column("is_advised", "BOOLEAN", "A repair is needed. The same for all ranks."),
                Column("evidence", "VARCHAR", "The alarms that point to it, and similar repairs."),
                Column("status", "VARCHAR", "`advised`, `no repair needed` or `abstained`."),
                Column("repair_probability", "DOUBLE", "That a repair follows in `horizon_days`."),
                Column("last_alarm_at", "TIMESTAMPTZ", "The newest alarm not yet answered."),
                MODEL_VERSION,
            ),
            key=("asset_id", "rank"),
            rules=("probability BETWEEN 0 AND 1", "repair_probability BETWEEN 0 AND 1"),
        )
    ),
)
