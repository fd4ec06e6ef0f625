"""The inputs that the models of defects and of time remaining share."""

from assets.declare import asset
from warehouse.build import Build
from warehouse.features import update


@asset("condition", update.SOURCES, settings=["condition.tolerance"])
def condition_features(build: Build) -> None:
    update.update(build)


@asset("condition", ["condition_features"], name="internal.condition_vectors", kind="view")
def condition_vectors(build: Build) -> None:
    """One row per asset and hour, with its features as one list, as the models take them."""
    build.define("internal.condition_vectors", update.vectors())
