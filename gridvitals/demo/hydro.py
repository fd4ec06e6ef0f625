"""Hydro turbine governors whose drainage channels clog with silt, over about two weeks each time.

Water that leaks past the shaft seal drains from the turbine cover by gravity. As the channels
narrow, the level rises until it passes its limit and the unit is stopped and cleaned. Leak oil
returns more slowly too, so the drain tank sinks a little and its pump runs more often. High
tailwater, seal flushing and silt that washes out by itself also raise the level, and harm nothing.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.signal import lfilter

from gridvitals.demo.story import YEAR, Story, labels, numbered, repeat, times

DEFECT = "clogged drainage channels"
_WATER_LIMIT = 750
_HIGH, _LOW = "high-pressure oil unit", "low-pressure oil unit"
# The first nine have the warning limits of the condition-index paper's Table 1.
_TAGS = pl.DataFrame(
    [
        ("cover_water_level", "turbine cover", "mm", 550, _WATER_LIMIT, None, "condition"),
        ("head", "waterway", "m", 18, 25, None, "condition"),
        ("hp_oil_temperature", _HIGH, "°C", 30, 42, None, "condition"),
        ("hp_oil_pressure_1", _HIGH, "kgf/cm²", 0, 140, 120, "condition"),
        ("hp_oil_pressure_2", _HIGH, "kgf/cm²", 0, 140, 120, "condition"),
        ("hp_drain_tank_level", _HIGH, "mm", 190, 230, None, "condition"),
        ("lp_oil_pressure", _LOW, "kgf/cm²", 0, 28, 22, "condition"),
        ("lp_boiler_level", _LOW, "mm", -1500, 800, None, "condition"),
        ("lp_drain_tank_level", _LOW, "mm", -800, 270, None, "condition"),
        ("guide_bearing_temperature", "guide bearing", "°C", None, None, None, "condition"),
        ("hp_pump_on", _HIGH, None, None, None, None, "context"),
        ("lp_pump_on", _LOW, None, None, None, None, "context"),
        ("load", None, "MW", None, None, None, "context"),
        ("ambient_temperature", None, "°C", None, None, None, "context"),
    ],
    schema=["tag", "component", "unit", "limit_low", "limit_high", "nominal", "role"],
    orient="row",
).with_columns(asset_type=pl.lit("hydro unit"))
TAG_COUNT = len(_TAGS)


@dataclass(frozen=True)
class _Chance:
    """Random signals, each with a row per unit and a column per time."""

    rng: np.random.Generator
    units: int
    hours: np.ndarray
    step: float

    def noise(self) -> np.ndarray:
        return self.rng.standard_normal((self.units, len(self.hours)))

    def per_unit(self) -> np.ndarray:
        return self.rng.standard_normal((self.units, 1))

    def wander(self, memory_hours: float, *, is_shared: bool = False) -> np.ndarray:
        """Noise of variance 1 that forgets its past over `memory_hours`."""
        keep = np.exp(-self.step / memory_hours)
        shocks = self.rng.standard_normal((1 if is_shared else self.units, len(self.hours)))
        shocks[:, 1:] *= np.sqrt(1 - keep**2)
        return lfilter([1], [1, -keep], shocks)

    def lag(self, signal: np.ndarray, hours: float) -> np.ndarray:
        """The signal as something with inertia follows it."""
        keep = np.exp(-self.step / hours)
        return signal[:, :1] + lfilter([1 - keep], [1, -keep], signal - signal[:, :1])

    def pulses(self, every_days: float, fade_hours: float) -> np.ndarray:
        """Sudden rises of 0.5 to 1 that fade."""
        is_start = self.rng.random((self.units, len(self.hours))) < self.step / (24 * every_days)
        sizes = np.zeros(is_start.shape)
        sizes[is_start] = self.rng.uniform(0.5, 1, is_start.sum())
        return lfilter([1], [1, -np.exp(-self.step / fade_hours)], sizes)


def simulate(units: int = 4, days: float = 365, step_minutes: float = 30, seed: int = 0) -> Story:
    """`units × days × 1440 / step_minutes × TAG_COUNT` readings.

    The first unit is a day or so from a defect. In a fleet of four or more, the last unit's feed
    stopped three days ago. `truth["clogs"]` lists every clog, harmless and unfinished ones too.
    """
    rng = np.random.default_rng([seed, 1])
    step = step_minutes / 60
    chance = _Chance(rng, units, np.arange(-round(days * 24 / step), 1) * step, step)
    ids = numbered("HYD-", units)
    clogs = _clogs(rng, units, days)
    signals = _signals(chance, clogs)

    is_logged = (chance.pulses(45, 2) < 0.3) | (chance.hours > -24)  # the historian drops out
    if units >= 4 and days > 6:
        is_logged[-1, chance.hours > -72] = False
    unit, moment = np.nonzero(is_logged)
    wide = pl.DataFrame(
        {"asset_id": labels(ids, unit), "ts": times(chance.hours[moment])}
        | {tag: np.round(signals.pop(tag)[is_logged], 2) for tag in _TAGS["tag"]}
    )
    readings = wide.unpivot(index=["asset_id", "ts"], variable_name="tag")

    truth = pl.DataFrame(
        {"asset_id": labels(ids, clogs["unit"]), "is_harmless": clogs["is_harmless"]}
        | {f"{name}_at": times(clogs[name]) for name in ("began", "peaked", "cleared")}
    )
    now = wide["ts"].max()
    past = truth.filter(~pl.col("is_harmless"), pl.col("peaked_at").is_between(wide["ts"][0], now))
    tables = {
        "assets": _assets(rng, ids),
        "tags": _TAGS,
        "readings": readings.select("asset_id", "tag", "ts", "value"),
        "defects": past.select(
            "asset_id",
            ts="peaked_at",
            ended_at="cleared_at",
            defect_type=pl.lit(DEFECT),
            level=pl.lit("critical"),
        ),
        "repairs": past.select(
            "asset_id",
            ts="cleared_at",
            action=pl.lit("Clean drainage channels"),
            component=pl.lit("turbine cover"),
            is_planned=False,
        ),
    }
    return Story("hydro", tables, {"clogs": truth})


def _clogs(rng: np.random.Generator, units: int, days: float) -> dict[str, np.ndarray]:
    """Each unit's clogs, newest first. A quarter wash out before they do harm."""
    shape = (units, int(days / 20) + 2)
    growth = 24 * rng.uniform(10, 18, shape)
    outage = rng.uniform(6, 14, shape)
    quiet = 24 * (10 + rng.gamma(3, 8, shape))
    newest = -24 * rng.uniform(2, 25, (units, 1))
    newest[0] = rng.uniform(36, 44)
    cleared = newest - np.cumsum(growth + outage + quiet, axis=1) + growth + outage + quiet
    is_harmless = rng.random(shape) < 0.25
    is_harmless[0, 0] = False
    clogs = {
        "unit": np.broadcast_to(np.arange(units)[:, None], shape),
        "began": cleared - outage - growth,
        "peaked": cleared - outage,
        "cleared": cleared,
        "is_harmless": is_harmless,
        "depth": np.where(is_harmless, rng.uniform(0.25, 0.55, shape), 1),
        # The unit is stopped some hours after the water has passed its limit.
        "overflowed": cleared - outage - rng.uniform(2, 10, shape),
        # Narrower channels trap silt faster, so growth speeds up.
        "curve": rng.uniform(1.3, 2.8, shape),
    }
    return {name: values[cleared > -24 * days] for name, values in clogs.items()}


def _silt(
    chance: _Chance, clogs: dict[str, np.ndarray], clean_level: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By how many millimetres silt raises the water, and whether the unit is running."""
    hours = chance.hours
    first, last = np.searchsorted(hours, [clogs["began"], clogs["cleared"]])
    which = repeat(last - first)
    moment = first[which] + np.arange(len(which)) - np.searchsorted(which, which)
    clog = {name: values[which] for name, values in clogs.items()}
    unit, now = clog["unit"], hours[moment]

    unevenness = 1 + 0.07 * chance.wander(20)  # silt settles and shifts
    overflow = np.minimum(np.searchsorted(hours, clog["overflowed"]), len(hours) - 1)
    headroom = (_WATER_LIMIT - clean_level[unit, overflow]) / unevenness[unit, overflow]
    grown = (np.minimum(now, clog["peaked"]) - clog["began"]) / (clog["overflowed"] - clog["began"])
    left = np.minimum(1, (clog["cleared"] - now) / (clog["cleared"] - clog["peaked"]))
    silt, is_running = np.zeros(clean_level.shape), np.ones(clean_level.shape, bool)
    silt[unit, moment] = clog["depth"] * headroom * grown ** clog["curve"] * left
    is_running[unit, moment] = clog["is_harmless"] | (left == 1)
    return silt * unevenness, is_running


def _signals(chance: _Chance, clogs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    noise, wander, per_unit = chance.noise, chance.wander, chance.per_unit
    summer = np.cos(2 * np.pi * (chance.hours - 20 * 24) / YEAR)
    afternoon = np.cos(2 * np.pi * (chance.hours - 9) / 24)
    ambient = 11 + 10 * summer + 4 * afternoon + 3 * wander(72, is_shared=True) + 0.3 * noise()
    head = 21.5 + 0.6 * summer + 0.3 * wander(240, is_shared=True) - 0.1 * afternoon
    demand = 0.68 + 0.16 * afternoon + 0.08 * wander(48, is_shared=True) + 0.07 * wander(5)
    clean_level = 642 + 5 * (head - 21.5) + 5 * per_unit() + 4 * wander(100)
    silt, is_running = _silt(chance, clogs, clean_level)
    load = np.clip(demand, 0.25, 1) * is_running
    heat = chance.lag(load, 2) - 0.68

    seal_leak = 22 * (load - 0.68) + 3 * noise()
    tailwater = 95 * chance.lag(chance.pulses(40, 22), 4)
    flushing = 85 * chance.pulses(12, 0.7)
    glitch = 260 * (chance.rng.random(silt.shape) < 0.0004)

    # An accumulator empties as the governor moves, and its pump refills it within minutes.
    hp_charge, lp_charge = chance.rng.random((2, *silt.shape))
    hp_pressure = 116 + 8 * hp_charge + 0.8 * wander(50)
    oil_heat = 0.1 * (chance.lag(ambient, 8) - 11) + 2.5 * heat + 0.35 * wander(30)
    cooler_swap = 3 * chance.lag(chance.pulses(50, 5), 1)
    # The oil side feels a clog more on some occasions than on others.
    held_oil = silt / 110 * np.clip(1 + 0.5 * wander(400), 0, None)
    return {
        "cover_water_level": clean_level + seal_leak + silt + tailwater + flushing + glitch,
        "head": head - 0.3 * (load - 0.68) + 0.04 * noise(),
        "hp_oil_temperature": 35.8 + oil_heat + cooler_swap + 0.5 * held_oil + 0.1 * noise(),
        "hp_oil_pressure_1": hp_pressure + 0.3 * noise(),
        "hp_oil_pressure_2": hp_pressure + 0.6 * per_unit() + 0.3 * noise(),
        "hp_drain_tank_level": 211 + 0.9 * oil_heat - 3 * hp_charge + 1.6 * wander(300),
        "lp_oil_pressure": 21 + 2 * lp_charge - 0.4 * held_oil + 0.15 * noise(),
        "lp_boiler_level": -470 + 240 * lp_charge + 60 * wander(200) + 10 * noise(),
        "lp_drain_tank_level": -225 - 80 * lp_charge - 70 * held_oil + 40 * wander(200),
        "guide_bearing_temperature": (
            52 + 18 * heat + 0.35 * (ambient - 11) + per_unit() + 0.4 * wander(6) + 0.2 * noise()
        ),
        "hp_pump_on": 1.0 * (hp_charge < 0.06 + 0.12 * load),
        "lp_pump_on": 1.0 * (lp_charge < 0.08 + 0.1 * load + 0.12 * held_oil),
        "load": 12 * load,
        "ambient_temperature": ambient,
    }


def _assets(rng: np.random.Generator, ids: pl.Series) -> pl.DataFrame:
    commissioned = times(-YEAR * rng.uniform(18, 24, len(ids))).dt.date()
    return pl.DataFrame({"asset_id": ids, "commissioned_on": commissioned}).with_columns(
        asset_type=pl.lit("hydro unit"),
        manufacturer=pl.lit("Orrowmere Hydro"),
        model=pl.lit("KV-12"),
        site=pl.lit("Tessaly Weir"),
        criticality=5,
    )
