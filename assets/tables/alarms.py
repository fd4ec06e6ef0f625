"""What is made of the alarm log. None of it needs a repair log."""

from datetime import timedelta

from assets.declare import asset
from warehouse.alarms.renewal import changed_from, renew_months
from warehouse.build import Build

_EVENTS, _WORDINGS = "internal.alarm_events", "internal.alarm_wordings"
_TALLIES, _PEAKS, _STEPS = "internal.alarm_tallies", "internal.alarm_peaks", "internal.alarm_steps"


def _is_stale(build: Build, name: str) -> bool:
    """For a table that is made of other summaries, and so does not depend on the time."""
    is_in_use = build.store.parts("alarms") or build.query(f"FROM {name} LIMIT 1")
    return bool(is_in_use and (build.changes(*build.turn.inputs) or build.request.recompute))


@asset("alarms", ["alarms"], writes=[_WORDINGS])
def alarm_kinds(build: Build) -> None:
    if since := changed_from(build, _WORDINGS):
        from warehouse.alarms.templates import kinds, wordings

        renew_months(build, _WORDINGS, "alarms", wordings, since)
        build.write("alarm_kinds", kinds(build.table(_WORDINGS)))


@asset("alarms", ["alarms", "repairs"], name=_EVENTS, settings=["alarms"])
def alarm_events(build: Build) -> None:
    if not changed_from(build, _EVENTS):
        return
    from warehouse.alarms.sequences import crew_arrivals, mark_maintenance, without_chatter
    from warehouse.alarms.templates import named

    settings = build.settings.alarms
    reach = timedelta(hours=settings.maintenance_hours, seconds=settings.chatter_seconds)
    for scope in build.store.slices("alarms", [s.widen(after=reach) for s in build.changes()]):
        alarms, repairs = (scope.widen(reach).filter(build.table(n)) for n in ("alarms", "repairs"))
        kept = without_chatter(named(alarms), settings)
        arrivals = crew_arrivals(alarms, repairs, settings)
        build.store.replace(_EVENTS, scope, mark_maintenance(kept, arrivals, settings))


@asset("alarms", [_EVENTS, "alarm_kinds"], settings=["alarms"], kind="view")
def alarm_sequences(build: Build) -> None:
    if _is_stale(build, "alarm_sequences"):
        from warehouse.alarms.sequences import sequences

        events, kinds = build.table(_EVENTS), build.table("alarm_kinds")
        build.define("alarm_sequences", sequences(events, kinds, build.settings.alarms))


@asset("alarms", ["alarms", "assets", _EVENTS], settings=["alarms"])
def alarm_floods(build: Build) -> None:
    period = timedelta(minutes=build.settings.alarms.flood_minutes)
    if since := changed_from(build, "alarm_floods", period):
        from warehouse.alarms.floods import renew

        renew(build, since)


@asset("alarms", ["alarms", "assets"], name=_TALLIES, settings=["alarms"], writes=[_PEAKS])
def alarm_tallies(build: Build) -> None:
    settings = build.settings.alarms
    if since := changed_from(build, _TALLIES, timedelta(hours=settings.stale_hours)):
        from warehouse.alarms.kpis import peaks, tallies
        from warehouse.alarms.templates import named
        from warehouse.expressions import build_as_of

        assets, context = build.table("assets"), timedelta(seconds=settings.chatter_seconds)
        renew_months(
            build,
            _TALLIES,
            "alarms",
            lambda alarms: tallies(named(alarms), assets, build_as_of(), settings),
            since,
            context,
        )
        renew_months(build, _PEAKS, "alarms", lambda alarms: peaks(alarms, assets), since)


@asset("alarms", [_TALLIES, "alarm_kinds"])
def alarm_offenders(build: Build) -> None:
    if _is_stale(build, "alarm_offenders"):
        from warehouse.alarms.kpis import offenders

        build.write("alarm_offenders", offenders(build.table(_TALLIES), build.table("alarm_kinds")))


_KPI_INPUTS = (_PEAKS, _TALLIES, "alarm_offenders", "alarm_floods")


@asset("alarms", _KPI_INPUTS, settings=["alarms"])
def alarm_kpis(build: Build) -> None:
    if _is_stale(build, "alarm_kpis"):
        from warehouse.alarms.kpis import kpis

        peaks, tallies, offenders, floods = map(build.table, _KPI_INPUTS)
        build.write("alarm_kpis", kpis(peaks, tallies, offenders, floods, build.settings.alarms))


@asset("alarms", [_EVENTS, "assets"], settings=["alarms.follow_days"], writes=[_STEPS])
def next_alarms(build: Build) -> None:
    if since := changed_from(build, _STEPS):
        from warehouse.alarms.markov import chain, steps

        assets, follow = build.table("assets"), timedelta(days=build.settings.alarms.follow_days)
        renew_months(
            build, _STEPS, _EVENTS, lambda rows: steps(rows, assets, follow), since, follow
        )
        build.write("next_alarms", chain(build.table(_STEPS)))
