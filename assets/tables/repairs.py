"""Action labels, the repair recommender and the manager's feedback."""

from assets.declare import asset, history, model, stored
from warehouse.build import Build
from warehouse.errors import NotEnoughData
from warehouse.models.trained import Incumbent, Trained

_EVENTS, _OWNERS = "internal.alarm_events", "internal.alarm_assets"
_VECTORS, _LESSONS = "internal.alarm_vectors", "internal.repair_lessons"
_CLEANING = ("chatter_seconds", "maintenance_hours", "maintenance_signals")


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
    build.write(
        _OWNERS,
        f"""FROM (SELECT asset_id, min(ts) AS first_at FROM {_EVENTS} GROUP BY asset_id)
            LEFT JOIN (SELECT asset_id, asset_type, retired_on FROM assets) USING (asset_id)""",
    )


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
            raise NotEnoughData(f"needs alarms and the repairs that followed; there are no {what}")
    from warehouse.repairs.train import train

    return train(build, incumbent)


repair_recommendations = stored("repairs", "repair_recommendations")
repair_recommendations_history = history("repairs", "repair_recommendations")
