"""What is made of the alarm log. None of it needs a repair log."""

from datetime import timedelta

from assets.declare import asset
from warehouse.build import Build

_EVENTS, _TALLIES = "internal.alarm_events", "internal.alarm_tallies"


def _is_idle(build: Build, name: str) -> bool:
    """There are no alarms and nothing made of earlier ones, so Ibis need not even be imported."""
    return not build.store.parts("alarms") and not build.query(f"FROM {name} LIMIT 1")


@asset("alarms", ["alarms"])
def alarm_kinds(build: Build) -> None:
    if not _is_idle(build, "alarm_kinds"):
        from warehouse.alarms.templates import kinds

        build.write("alarm_kinds", kinds(build.table("alarms")))


@asset("alarms", ["alarms", "repairs"], name=_EVENTS, settings=["alarms"])
def alarm_events(build: Build) -> None:
    if _is_idle(build, _EVENTS):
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
    if not _is_idle(build, "alarm_sequences"):
        from warehouse.alarms.sequences import sequences

        events, kinds = build.table(_EVENTS), build.table("alarm_kinds")
        build.define("alarm_sequences", sequences(events, kinds, build.settings.alarms))


@asset("alarms", ["alarms", "assets", "alarm_kinds", _EVENTS], settings=["alarms"])
def alarm_floods(build: Build) -> None:
    if _is_idle(build, "alarm_floods"):
        return
    from warehouse.alarms.floods import periods, with_first_alarm
    from warehouse.expressions import build_as_of

    settings = build.settings.alarms
    alarms, assets, kinds = map(build.table, ("alarms", "assets", "alarm_kinds"))
    counted = alarms if settings.floods_count_chatter else build.table(_EVENTS)
    floods = build.stage("floods", periods(counted, assets, build_as_of(), settings))
    build.write("alarm_floods", with_first_alarm(floods, alarms, assets, kinds))


@asset("alarms", ["alarms", "assets"], name=_TALLIES, settings=["alarms"])
def alarm_tallies(build: Build) -> None:
    if _is_idle(build, _TALLIES):
        return
    from warehouse.alarms.kpis import tallies
    from warehouse.alarms.templates import named
    from warehouse.expressions import build_as_of

    alarms, assets = named(build.table("alarms")), build.table("assets")
    build.write(_TALLIES, tallies(alarms, assets, build_as_of(), build.settings.alarms))


@asset("alarms", [_TALLIES, "alarm_kinds"])
def alarm_offenders(build: Build) -> None:
    if not _is_idle(build, "alarm_offenders"):
        from warehouse.alarms.kpis import offenders

        build.write("alarm_offenders", offenders(build.table(_TALLIES), build.table("alarm_kinds")))


_KPI_INPUTS = ("alarms", "assets", _TALLIES, "alarm_offenders", "alarm_floods")


@asset("alarms", _KPI_INPUTS, settings=["alarms"])
def alarm_kpis(build: Build) -> None:
    if not _is_idle(build, "alarm_kpis"):
        from warehouse.alarms.kpis import kpis

        inputs = map(build.table, _KPI_INPUTS)
        build.write("alarm_kpis", kpis(*inputs, settings=build.settings.alarms))


@asset("alarms", [_EVENTS, "assets"])
def next_alarms(build: Build) -> None:
    if not _is_idle(build, "next_alarms"):
        from warehouse.alarms import markov

        build.write("next_alarms", markov.next_alarms(build.table(_EVENTS), build.table("assets")))
