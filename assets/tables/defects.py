"""The probability of a defect. `warnings` and `warning_backtest` are views in `sql/`."""

from assets.declare import asset, history, model
from warehouse.build import Build
from warehouse.defects import store
from warehouse.errors import NotEnoughData
from warehouse.models.trained import Incumbent, Trained
from warehouse.settings.index import IndexSettings

_SETTINGS = (
    "lead_hours",
    "defect_model",
    "false_warnings_per_year",
    "tuning_seconds",
    "quiet_hours",
)


@model(
    "condition",
    ["condition_features", "asset_health", "tag_limits", "tags", "assets", "defects"],
    settings=[f"condition.{name}" for name in (*_SETTINGS, *IndexSettings.model_fields)],
    writes=["internal.defect_scorers", "internal.defect_trials"],
    renew_on=["tags"],  # other limits give other indexes than those that it learned from
)
def defect_probability_model(build: Build, incumbent: Incumbent | None) -> Trained:
    """For each kind of asset and defect type, a weighted vote, or the baseline it did not beat."""
    if not build.value("SELECT count(*) FROM defects SEMI JOIN tag_limits USING (asset_id)"):
        raise NotEnoughData("Needs `readings`, and `defects` of the same assets.")
    from warehouse.defects.train import train

    return train(build, incumbent)


@asset(
    "condition", ["defect_probability_model", "tag_limits", "assets"], name="internal.defect_kinds"
)
def defect_kinds(build: Build) -> None:
    store.assign_kinds(build)


@asset("condition", ["live.defect_probability"])
def defect_probability(build: Build) -> None:
    store.store_probabilities(build)


defect_probability_history = history("condition", "defect_probability")
