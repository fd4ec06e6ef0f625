import polars as pl
import pytest

from tests.plant import Plant
from tests.risk import fleets
from tests.risk.fleets import END, ago


@pytest.fixture(scope="session")
def register(tmp_path_factory):
    """An untidy register with three years of defects, built. Copy it before changing it."""
    assets, defects = fleets.simulate(rate=0.08)
    row, has_defect = pl.int_range(pl.len()), pl.col("asset_id").is_in(set(defects["asset_id"]))
    maker = pl.col("manufacturer")
    assets = assets.with_columns(
        manufacturer=pl.when(row % 7 == 0)
        .then(maker.str.to_uppercase().str.replace(" ", "  "))
        .when(row % 50 != 1)
        .then(maker),
        retired_on=pl.when(row < 20).then(ago([100])[0]).when(row < 25).then(ago([-100])[0]),
        serial_number=row * 7919 % 100_003,
        remarks=pl.format("seen by crew {} on the usual round of the yard", row),
        owner=pl.lit("the grid"),
        status=pl.when(has_defect & (row % 3 == 0))
        .then(pl.lit("replaced"))
        .otherwise(pl.lit("in service")),
        health_score=9 - 5 * has_defect + row % 10 / 10,
        rating=pl.when(row % 40 == 0).then(pl.lit("ask")).otherwise((row % 90 * 10).cast(str)),
    ).rename({"rating": 'it\'s "rated"'})
    newcomer = {"asset_id": "NEW", "manufacturer": "Acme Power", "commissioned_on": END}
    assets = pl.concat(
        [assets, pl.DataFrame([newcomer | {"voltage_kv": 220}])], how="diagonal_relaxed"
    )
    plant = fleets.fill(Plant(tmp_path_factory.mktemp("register")), assets, defects)
    plant.build(*fleets.SCORES, *fleets.REPORTS)
    return plant
