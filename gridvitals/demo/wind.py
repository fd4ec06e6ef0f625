"""Wind farms of 27 turbines, with alarm logs and work orders.

A fault raises its alarms in turn, each of which recurs until the crew comes. Alarms go missing,
some cascades die away by themselves, and now and then the crew does the wrong job. Around them
are weather alarms, stray ones, chatter, the floods of grid events and the alarms of service work.
"""

import numpy as np
import polars as pl

from gridvitals.demo import wind_faults as known
from gridvitals.demo.story import NOW, YEAR, Story, draw, labels, numbered, repeat, times
from gridvitals.demo.wind_faults import ALARMS, FAULTS

FARM_TURBINES = 27
_FAULTS_PER_YEAR = 18
_ACTIONS = [fault.action for fault in FAULTS]
_STAGES = max(len(fault.cascade) for fault in FAULTS)
_CASCADES = np.array([(*fault.cascade, 0)[:_STAGES] for fault in FAULTS])

Columns = dict[str, np.ndarray]


def simulate(turbines: int = FARM_TURBINES, days: float = 3 * 365, seed: int = 0) -> Story:
    """About 3.3 alarms per turbine and day. The first turbine is waiting for its crew now.

    `truth["faults"]` has every fault with its `cause` and the `action` logged for it, open and
    self-clearing ones too. `truth["alarms"]` gives each alarm's `origin` and `fault_id`, and
    `truth["repairs"]` each work order's `meaning` whatever its spelling.
    """
    rng = np.random.default_rng([seed, 2])
    start, ids = -24 * days, numbered("WT-", turbines)
    faults = _faults(rng, turbines, start)
    services = _services(rng, turbines, start)
    raised = pl.concat(
        [
            *_cascades(rng, faults),
            *_background(rng, turbines, start),
            _burst(rng, "service", services["turbine"], services["hour"], known.SERVICE, 0.5),
        ]
    )
    alarms = _alarm_log(rng, raised, ids, start)
    repairs = _work_orders(rng, faults, services, ids, start)
    true_faults = pl.DataFrame(
        {
            "fault_id": np.arange(len(faults["kind"])),
            "asset_id": labels(ids, faults["turbine"]),
            "cause": labels(_ACTIONS, faults["kind"]),
            "action": labels(_ACTIONS, faults["done"]),
            "began_at": times(faults["stages"][:, 0]),
            "ended_at": times(faults["end"]),
            "is_self_clearing": faults["is_self_clearing"],
        }
    )
    tables = {
        "assets": _assets(rng, ids, days),
        "alarms": alarms.drop("origin", "fault_id"),
        "repairs": repairs.drop("meaning", "fault_id"),
    }
    return Story("wind", tables, {"faults": true_faults, "alarms": alarms, "repairs": repairs})


def _faults(rng: np.random.Generator, turbines: int, start: float) -> Columns:
    # Some turbines are more troublesome than others. A third more cascades start than need a crew.
    rate = _FAULTS_PER_YEAR * 4 / 3 * rng.gamma(12, 1 / 12, turbines)
    turbine = np.r_[0, repeat(rng.poisson(rate * -start / YEAR))]
    n = len(turbine)
    kind = draw(rng, [fault.weight for fault in FAULTS], n)
    pace = np.array([fault.pace_hours for fault in FAULTS])[kind] * rng.lognormal(0, 0.4, n)
    has_stage = _CASCADES[kind] > 0
    gaps = pace[:, None] * rng.lognormal(0, 0.5, (n, _STAGES)) * has_stage
    gaps[:, 0] = 0
    stages = rng.uniform(start, 0, (n, 1)) + np.cumsum(gaps, axis=1)
    wait = 2 + rng.lognormal(np.log(20), 0.7, n)  # for parts, a vessel and calm weather
    is_self_clearing = rng.random(n) < 0.25
    is_shown = has_stage & (rng.random((n, _STAGES)) < 0.88)
    stages[0] -= stages[0, -1] + 4
    wait[0], is_self_clearing[0], is_shown[0] = 24, False, has_stage[0]
    fades_at = stages[:, 0] + gaps[:, 1] * rng.uniform(0.3, 1.4, n)
    end = np.where(is_self_clearing, fades_at, stages[:, -1] + wait)

    # A crew that misreads a fault works on the right component, but does another of its jobs.
    _, component = np.unique([fault.component for fault in FAULTS], return_inverse=True)
    first = np.argmax(component[:, None] == component, axis=1)[kind]
    neighbour = first + rng.integers(np.bincount(component)[component[kind]])
    return {
        "turbine": turbine,
        "kind": kind,
        "done": np.where(rng.random(n) < 0.05, neighbour, kind),
        "pace": pace,
        "stages": stages,
        "is_shown": is_shown & (stages < end[:, None]),
        "end": end,
        "is_self_clearing": is_self_clearing,
    }


def _services(rng: np.random.Generator, turbines: int, start: float) -> Columns:
    rounds = np.arange(int(-start / (YEAR / 2)) + 1)
    due = -(rng.random((turbines, 1)) + rounds) * YEAR / 2
    hour = due + 24 * rng.normal(0, 5, due.shape)
    return {"turbine": np.repeat(np.arange(turbines), len(rounds)), "hour": hour.ravel()}


def _raised(
    origin: str,
    turbine: np.ndarray,
    hour: np.ndarray,
    code: np.ndarray | int,
    fault: np.ndarray | None = None,
) -> pl.DataFrame:
    codes = np.broadcast_to(code, len(hour))
    return pl.DataFrame({"turbine": turbine, "hour": hour, "code": codes}).with_columns(
        origin=pl.lit(origin), fault_id=pl.lit(fault, pl.Int64)
    )


def _cascades(rng: np.random.Generator, faults: Columns) -> list[pl.DataFrame]:
    turbine, end = faults["turbine"], faults["end"]
    fault, stage = np.nonzero(faults["is_shown"])
    first, code = faults["stages"][fault, stage], _CASCADES[faults["kind"][fault], stage]
    lasts = end[fault] - first
    again = repeat(rng.poisson(np.minimum(lasts / (4 + faults["pace"][fault] / 2), 12)))
    # Alarms come closer together as the fault gets worse.
    later = first[again] + lasts[again] * rng.power(1.5, len(again))
    real = np.flatnonzero(~faults["is_self_clearing"])
    halted = real[rng.random(len(real)) < 0.8]
    halted_at = faults["stages"][halted, -1] + rng.uniform(0, 1.5, len(halted))
    halt = rng.choice([known.STOPPED, known.DERATED], len(halted))
    return [
        _raised("fault", turbine[fault], first, code, fault),
        _raised("fault", turbine[fault[again]], later, code[again], fault[again]),
        _raised("fault", turbine[halted], halted_at, halt, halted),
        _raised("service", turbine[real], end[real] + 0.05, known.SERVICE_MODE),
    ]


def _background(rng: np.random.Generator, turbines: int, start: float) -> list[pl.DataFrame]:
    days = -start / 24
    symptoms = np.unique(_CASCADES[_CASCADES > 0])
    weather = repeat(rng.poisson(1.1 * days, turbines))
    weather_code = np.array(known.WEATHER)[draw(rng, [10, 4, 3, 1], len(weather))]
    # Half of a turbine's stray alarms come from its one touchy sensor.
    stray = repeat(rng.poisson(0.35 * days * rng.gamma(4, 1 / 4, turbines)))
    touchy = rng.choice(symptoms, turbines)[stray]
    stray_code = np.where(rng.random(len(stray)) < 0.5, touchy, rng.choice(symptoms, len(stray)))
    # A grid event reaches a whole farm within seconds.
    farm = repeat(rng.poisson(days / 18, -(-turbines // FARM_TURBINES)))
    hit = (farm[:, None] * FARM_TURBINES + np.arange(FARM_TURBINES)).ravel()
    hit_at = np.repeat(rng.uniform(start, 0, len(farm)), FARM_TURBINES)
    is_hit = (hit < turbines) & (rng.random(len(hit)) < 0.85)
    return [
        _raised("weather", weather, rng.uniform(start, 0, len(weather)), weather_code),
        _raised("stray", stray, rng.uniform(start, 0, len(stray)), stray_code),
        _burst(rng, "grid", hit[is_hit], hit_at[is_hit], known.GRID_EVENT, 0.02),
    ]


def _burst(
    rng: np.random.Generator,
    origin: str,
    turbine: np.ndarray,
    hour: np.ndarray,
    codes: tuple[int, ...],
    gap_hours: float,
) -> pl.DataFrame:
    """The first of the codes and most of the others, in order, from each hour."""
    shape = (len(hour), len(codes))
    delays = np.cumsum(rng.uniform(0.1, 1.9, shape) * gap_hours, axis=1)
    event, step = np.nonzero((rng.random(shape) < 0.75) | (np.arange(len(codes)) == 0))
    return _raised(origin, turbine[event], hour[event] + delays[event, step], np.array(codes)[step])


def _alarm_log(
    rng: np.random.Generator, raised: pl.DataFrame, ids: pl.Series, start: float
) -> pl.DataFrame:
    # A value that hovers at its threshold raises the alarm again every few seconds.
    chatters = (rng.random(len(raised)) < 0.05) * rng.integers(2, 14, len(raised))
    source = repeat(1 + chatters)
    echo = np.arange(len(source)) - np.searchsorted(source, source)
    raised = raised[source]
    hour = raised["hour"].to_numpy() + echo * rng.uniform(4, 20, len(chatters))[source] / 3600
    lasts = np.where(chatters[source] > 0, 2 / 3600, rng.lognormal(np.log(0.15), 1.7, len(hour)))
    code, cleared_at = pl.col("code"), pl.col("cleared_at")
    high = pl.when(code == known.STOPPED).then(pl.lit("high"))
    priority = high.when(code <= known.DERATED).then(pl.lit("medium")).otherwise(pl.lit("low"))
    return (
        raised.with_columns(ts=times(hour), cleared_at=times(hour + lasts))
        .filter((hour >= start) & (hour <= 0))
        .sort("ts", "turbine", "code", maintain_order=True)
        .filter(pl.any_horizontal(pl.col("ts", "turbine", "code").diff().ne_missing(0)))
        .select(
            pl.lit(ids).gather(pl.col("turbine")).alias("asset_id"),
            "ts",
            code.cast(pl.String),
            code.replace_strict(ALARMS, return_dtype=pl.String).alias("message"),
            pl.when(cleared_at <= NOW).then(cleared_at),
            priority.alias("priority"),
            "origin",
            "fault_id",
        )
    )


def _spellings(action: str) -> list[str]:
    """The ways in which crews write an action, the usual one first."""
    verb, _, thing = action.partition(" ")
    past = "Topped" if verb == "Top" else f"{verb.removesuffix('e')}ed"
    slip = len(action) - 4
    return [
        action,
        action.lower(),
        action.upper(),
        f"{past} {thing}.",
        f"{verb}  {thing}",
        action[:slip] + action[slip + 1 :],
    ]


def _work_orders(
    rng: np.random.Generator, faults: Columns, services: Columns, ids: pl.Series, start: float
) -> pl.DataFrame:
    jobs = [*_ACTIONS, "Perform scheduled service"]
    companions = np.array([jobs.index(f.companion) if f.companion else -1 for f in FAULTS])
    main = np.flatnonzero(~faults["is_self_clearing"])
    extra = main[(companions[faults["done"][main]] >= 0) & (rng.random(len(main)) < 0.5)]
    fault, planned = np.r_[main, extra], len(services["hour"])
    job = np.r_[faults["done"][main], companions[faults["done"][extra]], [len(FAULTS)] * planned]
    hour = np.r_[faults["end"][fault], services["hour"]]
    spelling = draw(rng, [60, 12, 8, 13, 4, 3], len(job))
    return (
        pl.DataFrame(
            {
                "asset_id": labels(ids, np.r_[faults["turbine"][fault], services["turbine"]]),
                "ts": times(hour),
                "action": labels([s for j in jobs for s in _spellings(j)], job * 6 + spelling),
                "component": labels([*(f.component for f in FAULTS), None], job),
                "is_planned": job == len(FAULTS),
                "meaning": labels(jobs, job),
                "fault_id": pl.Series(fault).extend_constant(None, planned),
            }
        )
        .filter((hour >= start) & (hour <= 0))
        .sort("ts", "asset_id", maintain_order=True)
    )


def _assets(rng: np.random.Generator, ids: pl.Series, days: float) -> pl.DataFrame:
    farm = np.arange(len(ids)) // FARM_TURBINES
    return pl.DataFrame(
        {
            "asset_id": ids,
            "site": labels(numbered("Skerrow Bank ", farm[-1] + 1, 1), farm),
            "commissioned_on": times(-24 * (days + rng.uniform(700, 900, len(ids)))).dt.date(),
        }
    ).with_columns(
        asset_type=pl.lit("wind turbine"),
        manufacturer=pl.lit("Aerlund Turbines"),
        model=pl.lit("A93-2.3"),
        criticality=3,
    )
