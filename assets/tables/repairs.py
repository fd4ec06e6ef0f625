"""Action labels, the repair recommender and the manager's feedback."""

from assets.declare import asset, history, model, stored
from warehouse.alarms.renewal import BEGINNING
from warehouse.build import Build
from warehouse.errors import NotEnoughData
from warehouse.models.trained import Incumbent, Trained
from warehouse.quoting import literal

_EVENTS, _OWNERS = "internal.alarm_events", "internal.alarm_assets"
_VECTORS, _LESSONS = "internal.alarm_vectors", "internal.repair_lessons"
_ANSWERS = "internal.repair_answers"
_CLEANING = ("chatter_seconds", "maintenance_hours", "maintenance_signals")


@asset("inputs", kind="load")
def action_mapping(build: Build) -> None:
    from warehouse.repairs.mapping import load_mapping

    load_mapping(build)


@asset("inputs", kind="load")
def feedback(build: Build) -> None:
    if build.folder.feedback.is_dir():
        from warehouse.feedback.load import load_feedback

        load_feedback(build)


@asset("repairs", ["repairs", "action_mapping", "feedback"])
def action_labels(build: Build) -> None:
    from warehouse.repairs.labels import label_wordings

    build.write("action_labels", label_wordings(build))


@asset("repairs", ["repairs", "action_labels"])
def repair_actions(build: Build) -> None:
    from warehouse.repairs.labels import LABELLED_REPAIRS

    build.write("repair_actions", LABELLED_REPAIRS)


@asset("repairs", [_EVENTS, "assets"], name=_OWNERS)
def alarm_assets(build: Build) -> None:
    since = literal(min(scope.start or BEGINNING for scope in build.changes()))
    build.write(
        _OWNERS,
        f"""FROM (
                SELECT asset_id, min(first_at) AS first_at FROM (
                    SELECT asset_id, first_at FROM {_OWNERS} WHERE first_at < {since}
                    UNION ALL SELECT asset_id, ts FROM {_EVENTS} WHERE ts >= {since}
                ) GROUP BY asset_id
            )
            LEFT JOIN (SELECT asset_id, asset_type, retired_on FROM assets) USING (asset_id)""",
    )


@asset("repairs", ["alarm_kinds"], name=_VECTORS, settings=["repairs.embeddings"])
def alarm_vectors(build: Build) -> None:
    if name := build.settings.repairs.embeddings:
        from warehouse.repairs.embeddings import update_vectors

        update_vectors(build, name)
    else:
        build.write(_VECTORS, f"FROM {_VECTORS} LIMIT 0")


@asset("repairs", ["feedback", "action_labels"], name=_ANSWERS, writes=[_LESSONS])
def repair_answers(build: Build) -> None:
    from warehouse.feedback.answers import ANSWERS, LESSONS

    build.write(_ANSWERS, ANSWERS)
    build.write(_LESSONS, LESSONS)


@model(
    "repairs",
    [
        "internal.open_alarms",
        _OWNERS,
        "alarm_kinds",
        "repair_actions",
        "action_labels",
        "action_mapping",
        _VECTORS,
        _LESSONS,
    ],
    settings=["repairs", *(f"alarms.{name}" for name in _CLEANING)],
    renew_on=[_LESSONS, "action_mapping"],
)
def repair_recommendations_model(build: Build, incumbent: Incumbent | None) -> Trained:
    """Ranks repairs from alarms, and says whether one is needed."""
    for name, what in ((_OWNERS, "alarms"), ("repair_actions", "repairs")):
        if not build.query(f"FROM {name} LIMIT 1"):
            raise NotEnoughData(f"Needs alarms and the repairs that followed; it has no {what}.")
    from warehouse.repairs.train import train

    return train(build, incumbent)


@asset("repairs", [_VECTORS, "repair_recommendations_model"])
def alarm_aliases(build: Build) -> None:
    if build.query(f"FROM {_VECTORS} LIMIT 1"):
        from warehouse.repairs.embeddings import aliases

        build.write("alarm_aliases", aliases(build))
    else:
        build.write("alarm_aliases", "FROM alarm_aliases LIMIT 0")


repair_recommendations = stored("repairs", "repair_recommendations")
repair_recommendations_history = history("repairs", "repair_recommendations")
