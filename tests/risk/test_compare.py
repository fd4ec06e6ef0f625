"""`gridvitals compare`."""

import polars as pl
import pytest
from typer.testing import CliRunner

from gridvitals.cli import app
from tests.risk import fleets
from warehouse.errors import UserError


def compare(plant, *options):
    arguments = ["compare", str(plant.root), *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_it_prints_and_stores_the_four_tables_and_changes_nothing_else(register, tmp_path):
    plant = fleets.copy(register, tmp_path)
    plant.build("defect_risk", as_of="2024-06-20")
    served = plant.query("FROM live.defect_risk ORDER BY asset_id")
    plant.write("gridvitals.toml", "[risk]\nforest_trees = [10, 10]")
    printed = compare(plant)

    rows = plant.frame("FROM risk_comparison")
    for table in range(5, 9):
        assert f"Table {table}: " in printed
        algorithms = set(rows.filter(paper_table=table)["algorithm"])
        assert algorithms >= {"linear", "svm", "mlp", "xgboost", "paper_forest"}
    linear = rows.filter(paper_table=6, algorithm="linear").row(0, named=True)
    assert f"{linear['average_precision']:.3f}" in printed
    assert (linear["split"], linear["balancing"]) == ("time", "smote")
    precision, recall = linear["precision"], linear["recall"]
    assert linear["f1"] == pytest.approx(2 * precision * recall / (precision + recall))

    age = rows.filter(algorithm="age alone")["average_precision"].item()
    assert age == pytest.approx(
        plant.value(
            """SELECT baseline_value FROM model_metrics
               WHERE metric = 'average_precision' AND split = 'time'"""
        )
    )
    assert age < linear["average_precision"] < 0.5  # the leaks stay out
    usual = rows.filter(algorithm="class frequencies")["log_loss"].item()
    assert rows.filter(paper_table=8, algorithm="linear")["log_loss"].item() < usual
    assert plant.query("FROM live.defect_risk ORDER BY asset_id") == served


@pytest.mark.slow
def test_the_search_is_stored_and_outlives_a_build(plant):
    assets, defects = fleets.simulate(n=600, years=1, rate=0.3)
    fleets.fill(plant, assets, defects, 'algorithm = "linear"').build("defect_risk")
    printed = compare(plant, "--search", "--balancing", "none", "--balancing", "weights")
    plant.build()

    tried = plant.frame("FROM risk_search")
    assert set(tried["stage"]) == {"curve", "random", "grid"}
    assert set(tried.filter(stage="curve")["trees"]) == set(range(10, 301, 10))
    chosen = tried.filter(pl.col("is_chosen")).sort("target")
    assert chosen["target"].to_list() == ["defect", "level"]
    assert f"forest_trees = {chosen['trees'].to_list()}" in printed
    assert plant.query(
        "SELECT DISTINCT balancing, split FROM risk_comparison WHERE paper_table = 6 ORDER BY 1"
    ) == [("none", "unseen_assets"), ("weights", "unseen_assets")]


def test_it_says_what_it_needs(plant):
    with pytest.raises(UserError, match="has no warehouse yet"):
        compare(plant)
    plant.write("assets.csv", "asset_id\nA\n").build("defect_risk")
    with pytest.raises(UserError, match=r"nothing to compare\. Needs a register"):
        compare(plant)
