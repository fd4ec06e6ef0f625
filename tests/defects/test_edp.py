"""The EDP example, built from the publisher's untouched files."""

import pytest

from tests.plant import REPOSITORY, SHARED_DATA, needs_shared_data

TURBINES = ["T01", "T06", "T07", "T11"]


@pytest.mark.slow
@needs_shared_data
def test_the_example_gives_an_index_and_defect_probabilities_for_each_turbine(plant):
    settings = (REPOSITORY / "examples" / "edp-wind" / "gridvitals.toml").read_text("utf-8")
    plant.write("gridvitals.toml", settings.replace("../../../shared/data", SHARED_DATA.as_posix()))
    plant.build("warning_backtest", "asset_condition")

    assert plant.query("SELECT count(*), count(DISTINCT tag) FROM readings") == [(104_261 * 15, 15)]
    assert plant.value("SELECT count(*) FROM asset_health") == 104_261
    known = "SELECT asset_id FROM {} GROUP BY asset_id HAVING {} ORDER BY asset_id"
    for table, condition in (
        ("asset_health", "count(tci) > 0.99 * count(*) AND avg(is_alert::INT) < 0.1"),
        ("defect_probability", "count(DISTINCT defect_type) = 5 AND avg(probability) < 0.05"),
    ):
        assert plant.query(known.format(table, condition)) == [(name,) for name in TURBINES]

    assert plant.value("SELECT count(*) FROM warning_backtest WHERE ts > '2017-07-01'") == 7
    note = plant.value(
        "SELECT note FROM internal.model_versions WHERE model = 'defect_probability'"
    )
    assert note.startswith("Too few defects to validate a model")
