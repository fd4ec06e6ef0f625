"""A substation register with no sensors, in which about 2% of the assets have a defect each year.

An asset's hazard follows a bathtub curve over its age. Dirty air, salt, lightning and load add to
it, as do things that the register does not hold: a bad batch, a badly kept site, the asset's own
weakness. The register itself is as untidy as a real one.
"""

import numpy as np
import polars as pl

from gridvitals.demo.story import YEAR, Story, draw, labels, numbered, repeat, times

LEVELS = ("others", "general", "critical", "urgent")
_LEVEL_SHARES = (0.09, 0.50, 0.13, 0.28)  # as in the register-defects paper's Table 1
_DEFECTS_PER_YEAR = 0.02
# Name, model prefix, share of the fleet, log hazard, severity, usual defect.
_TYPES = pl.DataFrame(
    [
        ("current transformer", "CT", 30, -0.2, 0.0, "oil leak"),
        ("voltage transformer", "VT", 16, 0.0, 0.2, "voltage drift"),
        ("bushing", "BU", 14, 0.1, 0.9, "high dissipation factor"),
        ("coupling capacitor", "CC", 8, -0.4, -0.4, "capacitance change"),
        ("surge arrester", "SA", 14, -0.6, -0.2, "high leakage current"),
        ("circuit breaker", "CB", 8, 0.8, 0.7, "slow operation"),
        ("isolating switch", "IS", 10, 0.4, -0.7, "hot contact"),
    ],
    schema=["name", "prefix", "share", "hazard", "severity", "defect"],
    orient="row",
)
_MAKERS = [
    f"{stem} {trade}"
    for trade in ("Electric", "Switchgear", "Apparatus")
    for stem in ("Brindlow", "Corvane", "Dunmarra", "Elstrava", "Fenwyck", "Halvorne", "Ixmoor")
]
_PLACES = ("Ashvarn", "Belcorra", "Cindrith", "Dravenmoor", "Eskwold", "Farrowgate", "Glenvarra")
_TERRAINS = ("plain", "river network", "paddy field", "hill", "mountain", "high mountain")
_VOLTAGES_KV = np.array([10, 35, 110, 220, 500])
_MODELS_PER_RANGE = 3

Columns = dict[str, np.ndarray]


def simulate(assets: int = 20_000, years: int = 6, seed: int = 0) -> Story:
    """A register of 24 features, and `years` of its defects.

    `truth["risk"]` has each asset's true probability of a defect in the coming year.
    """
    rng = np.random.default_rng([seed, 3])
    fleet = _fleet(rng, assets, years)
    ids = numbered("EQ-", assets, 6)

    # One column per year of history, and a last one for the coming year.
    opens = YEAR * np.arange(-years, 1)
    since = np.maximum(opens, fleet["commissioned"][:, None])
    exposure = np.clip(np.minimum(opens + YEAR, fleet["retired"][:, None]) - since, 0, None) / YEAR
    age = (since - fleet["commissioned"][:, None]) / YEAR + exposure / 2
    bathtub = 0.35 + 1.2 * np.exp(-age / 1.5) + (age / 22) ** 3
    expected = _hazard(rng, fleet)[:, None] * bathtub * exposure
    expected *= _DEFECTS_PER_YEAR * exposure.sum() / expected.sum()

    asset, year = np.divmod(repeat(rng.poisson(expected[:, :-1]).ravel()), years)
    hour = since[asset, year] + YEAR * exposure[asset, year] * rng.random(len(asset))
    kind = fleet["type"][asset]
    severity = _TYPES["severity"].to_numpy()[kind] + 0.35 * fleet["voltage"][asset]
    severity += age[asset, year] / 30 + rng.normal(0, 0.8, len(asset))
    rank = (severity.argsort().argsort() + 0.5) / max(len(asset), 1)
    is_usual = rng.random(len(asset)) < 0.7
    defects = pl.DataFrame(
        {
            "asset_id": labels(ids, asset),
            "ts": times(hour),
            "defect_type": labels(
                [*_TYPES["defect"], "low insulation"], np.where(is_usual, kind, len(_TYPES))
            ),
            "level": labels(LEVELS, np.searchsorted(np.cumsum(_LEVEL_SHARES), rank)),
        }
    ).sort("ts", "asset_id")
    truth = pl.DataFrame({"asset_id": ids, "probability": -np.expm1(-expected[:, -1])})
    tables = {"assets": _untidy(rng, _register(fleet, ids)), "defects": defects}
    return Story("register", tables, {"risk": truth})


def _fleet(rng: np.random.Generator, n: int, years: int) -> Columns:
    sites = max(3, n // 150)
    site = draw(rng, rng.gamma(3, 1, sites), n)
    terrain = draw(rng, [30, 10, 10, 25, 18, 7], sites)
    east, north = rng.random((2, sites))
    kind = draw(rng, _TYPES["share"].to_numpy(), n)
    maker = draw(rng, 1 / np.arange(2, len(_MAKERS) + 2), n)
    voltage = np.maximum(draw(rng, [0, 25, 45, 22, 8], sites)[site] - rng.integers(0, 2, n), 0)
    # Half of a site's equipment is as old as the site, and the rest was added since.
    age = rng.uniform(4, 40, sites)[site] * np.minimum(1, rng.uniform(0.01, 2, n))
    is_retired = rng.random(n) < age / 500
    retired = np.where(is_retired, -np.minimum(age, years) * rng.random(n), np.inf)
    generation = np.minimum(age // 14, _MODELS_PER_RANGE - 1).astype(int)
    return {
        "site": site,
        "type": kind,
        "maker": maker,
        "model": (kind * len(_MAKERS) + maker) * _MODELS_PER_RANGE + generation,
        "voltage": voltage,
        "commissioned": -YEAR * age,
        "produced": -YEAR * (age + rng.gamma(2, 0.3, n)),
        "retired": YEAR * retired,
        "east": east[site],
        "north": north[site],
        "terrain": terrain[site],
        "altitude": (40 + 90 * terrain**2 * rng.uniform(0.6, 1.4, sites))[site],
        "pollution": 1 + draw(rng, [20, 32, 26, 15, 7], sites)[site],
        "lightning": rng.poisson(15 + 7 * terrain)[site],
        "is_outdoor": rng.random(n) < 0.45 + 0.13 * voltage,
        "insulation": np.where(rng.random(n) < age / 32, 0, rng.integers(1, 3, n)),
        "load": rng.beta(5, 4, n),
        "is_standby": rng.random(n) < 0.06,
        "contractor": rng.integers(len(_PLACES), size=sites)[site],
        # These four have no bearing on defects.
        "phase": rng.integers(3, size=n),
        "is_direct": (voltage == 4) & (rng.random(n) < 0.2),
        "current": rng.choice([630, 1250, 2000, 3150], n),
        "bay": rng.integers(1, 25, n),
    }


def _hazard(rng: np.random.Generator, fleet: Columns) -> np.ndarray:
    """Each asset's hazard against the others of its age."""

    def hidden(name: str, spread: float) -> np.ndarray:
        return rng.normal(0, spread, fleet[name].max() + 1)[fleet[name]]

    is_bad_batch = hidden("model", 1) > 1.75
    is_porcelain = fleet["insulation"] == 0
    weathering = 0.22 * (fleet["pollution"] - 2) * (0.5 + is_porcelain)
    weathering += 0.7 * np.exp(-fleet["east"] * 8) + 0.012 * (fleet["lightning"] - 28)
    return rng.gamma(1.5, 1 / 1.5, len(is_porcelain)) * np.exp(
        _TYPES["hazard"].to_numpy()[fleet["type"]]
        + hidden("maker", 0.45)
        + hidden("site", 0.4)
        + hidden("contractor", 0.15)
        + 1.5 * is_bad_batch
        + weathering * fleet["is_outdoor"]
        + fleet["voltage"] * (0.08 + fleet["altitude"] / 20_000)  # thin air insulates less
        + 1.6 * fleet["load"] ** 2 * ~fleet["is_standby"]
    )


def _register(fleet: Columns, ids: pl.Series) -> pl.DataFrame:
    def either(name: str, no: str, yes: str) -> pl.Series:
        return labels([no, yes], fleet[name].astype(int))

    region = (fleet["north"] * len(_PLACES)).astype(int)
    models = [
        f"{prefix}-{maker[0]}{position + 11}{mark}"
        for prefix in _TYPES["prefix"]
        for position, maker in enumerate(_MAKERS)
        for mark in "CBA"
    ]
    is_retired = pl.Series(np.isfinite(fleet["retired"]))
    return pl.DataFrame(
        {
            "asset_id": ids,
            "asset_type": labels(_TYPES["name"], fleet["type"]),
            "manufacturer": labels(_MAKERS, fleet["maker"]),
            "model": labels(models, fleet["model"]),
            "site": labels(_PLACES, region) + " " + pl.Series(fleet["site"] + 1).cast(pl.String),
            "commissioned_on": times(fleet["commissioned"]).dt.date(),
            "retired_on": times(np.minimum(fleet["retired"], 0)).dt.date().set(~is_retired, None),
            "criticality": fleet["voltage"] + 1,
            "latitude": np.round(44 + 3 * fleet["north"], 4),
            "longitude": np.round(-32 + 4 * fleet["east"], 4),
            "region": labels(_PLACES, region),
            "produced_on": times(fleet["produced"]).dt.date(),
            "voltage_kv": _VOLTAGES_KV[fleet["voltage"]],
            "voltage_type": either("is_direct", "AC", "DC"),
            "rated_current_a": fleet["current"],
            "phase": labels(["A", "B", "C"], fleet["phase"]),
            "bay": fleet["bay"],
            "insulation": labels(["oil and porcelain", "resin", "gas"], fleet["insulation"]),
            "installation": either("is_outdoor", "indoor", "outdoor"),
            "duty": either("is_standby", "continuous", "standby"),
            "load_factor": np.round(fleet["load"], 2),
            "topography": labels(_TERRAINS, fleet["terrain"]),
            "altitude_m": fleet["altitude"].astype(int),
            "pollution_level": fleet["pollution"],
            "lightning_days": fleet["lightning"],
            "contractor": labels(_PLACES, fleet["contractor"]) + " Services",
        }
    )


def _untidy(rng: np.random.Generator, register: pl.DataFrame) -> pl.DataFrame:
    def some(share: float) -> pl.Expr:
        return pl.lit(rng.random(len(register)) < share)

    maker, commissioned = pl.col("manufacturer"), pl.col("commissioned_on")
    return register.with_columns(
        pl.when(~some(0.08)).then(pl.col("latitude", "longitude")),
        pl.when(~some(0.12)).then(pl.col("load_factor")),
        pl.when(~some(0.05)).then(pl.col("produced_on")),
        pl.when(some(0.04))
        .then(maker.str.to_uppercase())
        .when(some(0.03))
        .then(maker.str.replace(" ", "  "))
        .when(~some(0.02))
        .then(maker),
        # The date that an old system wrote for "unknown".
        pl.when(some(0.003))
        .then(pl.date(1900, 1, 1))
        .when(~some(0.01))
        .then(commissioned)
        .alias("commissioned_on"),
    )
