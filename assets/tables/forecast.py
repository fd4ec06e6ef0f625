"""The forecast of the index, and the time that remains."""

from assets.declare import asset, history, model, stored
from warehouse.build import Build
from warehouse.models.trained import Incumbent, Trained

_ASSETS, _MAX_HOURS = "internal.outlook_assets", "condition.max_hours"


@asset(
    "condition",
    ["asset_health", "asset_intervals", "assets", "repairs", "defects"],
    name=_ASSETS,
    settings=[_MAX_HOURS],
)
def outlook_assets(build: Build) -> None:
    from warehouse.forecast import assets

    build.write(_ASSETS, assets.outlook_assets(build))


@model(
    "condition",
    [_ASSETS, "asset_health"],
    settings=["condition.horizons_hours", "condition.forecaster", "condition.tolerance"],
)
def health_forecast_model(build: Build, incumbent: Incumbent | None) -> Trained:
    """An LSTM that corrects a linear forecast of the index, or the baseline that beats it."""
    from warehouse.forecast.train import train

    return train(build, incumbent)


@model("condition", [_ASSETS, "condition_features", "tag_limits"], settings=[_MAX_HOURS])
def time_remaining_model(build: Build, incumbent: Incumbent | None) -> Trained:
    """The hours until the index reaches its limit, from the steadiest decline of any tag."""
    from warehouse.remaining.limit import train

    return train(build, incumbent)


@model(
    "condition",
    [_ASSETS, "condition_features", "tag_limits", "defects", "repairs", "internal.age_at"],
    settings=[_MAX_HOURS],
)
def time_remaining_defect_model(build: Build, incumbent: Incumbent | None) -> Trained:
    """The hours until a defect, learned from failures and from assets that still run."""
    from warehouse.remaining.defect import train

    return train(build, incumbent)


health_forecast = stored("condition", "health_forecast")
health_forecast_history = history("condition", "health_forecast")
time_remaining = stored("condition", "time_remaining")
time_remaining_history = history("condition", "time_remaining")
