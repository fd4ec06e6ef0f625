"""Small simulated registers whose risk is known: one maker is bad, and risk grows with age."""

import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from tests.plant import Plant

END = datetime(2024, 6, 10, tzinfo=UTC)
MAKERS = ["Acme Power", "Borel", "Cask", "Dorn"]
BAD_MAKER = MAKERS[0]
SCORES = ("inspection_ranking", "live.defect_risk_if", "models", "model_metrics", "woe")
"""With these and what they read, a plant has all that the tests ask of it."""
REPORTS = ("risk_features", "risk_gains", "register_profile")


def ago(days):
    return pl.Series(
        [END - timedelta(days=float(day)) for day in days], dtype=pl.Datetime("us", UTC)
    )


def simulate(n=1500, years=3, seed=0, rate=0.04, is_foretold=True):
    """The register and its defects. A defect at 220 kV is mostly urgent."""
    rng = np.random.default_rng(seed)
    maker, age = rng.integers(len(MAKERS), size=n), rng.integers(4 * 365, 40 * 365, n)
    voltage = rng.choice([35, 110, 220], n)
    assets = pl.DataFrame(
        {
            "asset_id": [f"A{k:04}" for k in range(n)],
            "manufacturer": np.array(MAKERS)[maker],
            "commissioned_on": ago(age),
            "criticality": rng.integers(1, 4, n),
            "voltage_kv": voltage,
        }
    )
    hazard = np.where(maker == 0, 6, 1) * (0.5 + age / 365 / 30) if is_foretold else np.ones(n)
    struck = np.repeat(np.arange(n), rng.poisson(rate * years * hazard / hazard.mean()))
    is_urgent = rng.random(len(struck)) < np.where(
        is_foretold & (voltage[struck] == 220), 0.9, 0.15
    )
    days = rng.uniform(0, 365 * years, len(struck)).round(3)
    days[:1] = 0
    defects = pl.DataFrame(
        {
            "asset_id": assets["asset_id"].gather(struck),
            "ts": ago(days),
            "level": np.where(is_urgent, "urgent", "general"),
        }
    )
    return assets, defects


def fill(plant, assets, defects, settings=""):
    plant.write("gridvitals.toml", f"[risk]\n{settings}\n")
    return plant.write("assets.parquet", assets).write("defects.parquet", defects)


def copy(plant, folder):
    return Plant(shutil.copytree(plant.root, folder / "copy"))
