"""Data quality: the summary behind `data_quality`, and a Dagster check for each kind of problem."""

from assets.declare import Check, asset
from warehouse.build import Build


@asset(
    "condition",
    ["internal.tag_series", "internal.signals", "internal.tag_rules"],
    name="internal.stretches",
)
def stretches(build: Build) -> None:
    from warehouse.quality.stretches import update_stretches

    update_stretches(build)


def _check(name: str, problem: str, description: str) -> Check:
    # An old gap must not keep a check failing for ever.
    return Check(
        "data_quality",
        name,
        description,
        f"""SELECT concat_ws(' ', asset_id, tag) FROM data_quality
            WHERE problem = '{problem}'
              AND (is_current OR last_ts >= build_as_of() - INTERVAL 720 HOURS)
            ORDER BY asset_id, tag""",
    )


gaps = _check("no_gaps", "gap", "No tag had a gap in its readings in the last 30 days.")
frozen = _check("no_frozen_sensors", "frozen", "No sensor was stuck in the last 30 days.")
spikes = _check("no_spikes", "spike", "No tag had an impossible spike in the last 30 days.")
stale = _check("no_stale_feeds", "stale", "Every tag is still being read.")
limits = _check("no_inverted_limits", "inverted_limits", "Limits and nominal values are in order.")
