"""The condition index, from readings and limits to the health of each asset."""

from assets.declare import asset
from warehouse.build import Build
from warehouse.index import limits

SERIES, RULES = "internal.tag_series", "internal.tag_rules"


def _settings(*names: str) -> list[str]:
    return [f"condition.{name}" for name in names]


@asset("condition", ["readings"], name="internal.sampling")
def sampling(build: Build) -> None:
    from warehouse.index.sampling import update_sampling

    update_sampling(build)


@asset(
    "condition",
    ["internal.sampling"],
    name="internal.signals",
    settings=_settings("interval_seconds", "max_hold_hours"),
)
def signals(build: Build) -> None:
    from warehouse.index.sampling import signals

    settings = build.settings.condition
    build.write("internal.signals", signals(settings.interval_seconds, settings.max_hold_hours))


@asset("condition", ["tags", "assets", "internal.signals"], name="internal.tag_settings")
def tag_settings(build: Build) -> None:
    build.write("internal.tag_settings", limits.TAG_SETTINGS)


@asset(
    "condition",
    ["readings", "defects", "internal.signals", "internal.tag_settings"],
    name="internal.baselines",
    settings=_settings("limit_sigmas", "smoothing_seconds", "defect_margin_days"),
    writes=["internal.later_baselines"],
    learns=True,
)
def baselines(build: Build) -> None:
    from warehouse.index.baselines import update_baselines

    update_baselines(build)


@asset("condition", ["internal.signals", "internal.tag_settings", "internal.baselines"], name=RULES)
def tag_rules(build: Build) -> None:
    build.write(RULES, limits.tag_rules("internal.baselines"))


@asset("condition", [RULES])
def tag_limits(build: Build) -> None:
    build.write("tag_limits", f"FROM {RULES}")
    for note in limits.notes(build):
        build.note(note)


@asset("condition", ["assets", RULES], name="internal.members")
def members(build: Build) -> None:
    from warehouse.index.parents import update_members

    update_members(build)


@asset("condition", ["internal.signals", "internal.members"], settings=_settings("stale_hours"))
def asset_intervals(build: Build) -> None:
    from warehouse.index.parents import update_intervals

    update_intervals(build)


@asset(
    "condition",
    ["readings", "internal.signals", "internal.baselines"],
    name=SERIES,
    settings=_settings("smoothing_seconds"),
)
def tag_series(build: Build) -> None:
    from warehouse.index.updating import update_tag_series

    update_tag_series(build)


@asset("condition", [SERIES, RULES], settings=_settings("tolerance"), kind="view")
def tag_health(build: Build) -> None:
    from warehouse.index import tci

    tolerance = build.settings.condition.tolerance
    build.define("tag_health", tci.tag_health(build.table(SERIES), build.table(RULES), tolerance))


@asset("condition", [SERIES, RULES], settings=_settings("tolerance"), kind="view")
def component_health(build: Build) -> None:
    from warehouse.index import tci

    tolerance = build.settings.condition.tolerance
    rows = tci.component_health(build.table(SERIES), build.table(RULES), tolerance)
    build.define("component_health", rows)


@asset(
    "condition",
    [SERIES, RULES, "internal.members", "asset_intervals"],
    settings=_settings("tolerance", "alert_count", "alert_window"),
)
def asset_health(build: Build) -> None:
    from warehouse.index.updating import update_asset_health

    update_asset_health(build)
