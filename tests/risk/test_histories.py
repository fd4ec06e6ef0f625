"""Registers that are short, bare, tiny or odd, and what later builds do to one."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.plant import REPOSITORY, SHARED_DATA, needs_shared_data
from tests.risk import fleets
from tests.risk.fleets import BAD_MAKER, SCORES, ago
from warehouse.errors import UserError
from warehouse.risk import scoring

MODEL = "SELECT algorithm, note FROM models WHERE model = 'defect_risk' AND is_serving"
RISKS = "SELECT * EXCLUDE (as_of) FROM defect_risk ORDER BY asset_id"


def bad_makers_lead(plant):
    return plant.value(
        """SELECT avg(probability) FILTER (manufacturer = $1)
                / avg(probability) FILTER (manufacturer <> $1)
           FROM defect_risk JOIN assets USING (asset_id)""",
        BAD_MAKER,
    )


def test_one_horizon_of_history_with_no_commissioning_dates_or_levels(plant):
    assets, defects = fleets.simulate(years=1, rate=0.12)
    settings = 'algorithm = "svm"\nencoding = "one_hot"\nbalancing = "weights"'
    fleets.fill(plant, assets.drop("commissioned_on"), defects.drop("level"), settings)
    plant.build(*SCORES)
    assert plant.query(MODEL)[0][0] == "svm"
    assert plant.query("SELECT DISTINCT split, baseline FROM model_metrics") == [
        ("unseen_assets", "fleet rate")
    ]
    assert plant.query("SELECT count(*), count(level) FROM inspection_ranking") == [(1500, 0)]
    assert bad_makers_lead(plant) > 3
    expected = plant.value("SELECT sum(probability) FROM defect_risk")
    assert expected == pytest.approx(defects["asset_id"].n_unique(), rel=0.1)


def test_where_nothing_foretells_a_defect_the_baseline_is_served_under_its_name(plant):
    assets, defects = fleets.simulate(years=0.5, rate=0.2, is_foretold=False)
    fleets.fill(plant, assets, defects, 'algorithm = "linear"').build(*SCORES)
    [(algorithm, note)] = plant.query(MODEL)
    assert algorithm == "age alone"
    assert "The baseline is served" in note
    assert "stretched to 365" in note
    assert not plant.query("FROM model_metrics WHERE value <> baseline_value")
    # Half a year at 0.2 a year.
    assert plant.value("SELECT avg(probability) FROM defect_risk") == pytest.approx(0.18, rel=0.2)


def test_a_fleet_in_which_every_asset_has_a_defect_every_year(plant):
    fleets.fill(plant, *fleets.simulate(n=12, rate=40)).build(
        *SCORES, "risk_features", "risk_gains"
    )
    assert plant.query(MODEL)[0][0] == "fleet rate"
    assert plant.value("SELECT count(*) FROM defect_risk WHERE probability > 0.9") == 12


def test_too_few_defects_say_what_is_needed(plant):
    assets, defects = fleets.simulate(n=50)
    fleets.fill(plant, assets, defects.head(1)).build(*SCORES)
    note = plant.value("SELECT note FROM models WHERE model = 'defect_risk'")
    assert "found 50 assets, 1 of them with a defect" in note
    assert (
        plant.query("FROM live.defect_risk") == plant.query("FROM live.defect_risk_if('{}')") == []
    )


def test_a_misspelt_column_in_the_settings_names_the_near_one(plant):
    fleets.fill(plant, *fleets.simulate(n=50), 'ignore = ["voltage_kw"]')
    with pytest.raises(UserError, match=r'risk\.ignore.*Did you mean "voltage_kv"'):
        plant.build("defect_risk")


def test_keep_overrules_the_leak_check_and_ignore_drops_a_column(register, tmp_path):
    plant = fleets.copy(register, tmp_path)
    settings = '[risk]\nkeep = ["health_score"]\nignore = ["Manufacturer"]\nalgorithm = "linear"'
    plant.write("gridvitals.toml", settings).build("risk_features")
    notes = dict(plant.query("SELECT register_column, max(note) FROM risk_features GROUP BY ALL"))
    assert notes["health_score"] is None
    assert notes["manufacturer"] == "listed in risk.ignore"
    assert "replaced" in notes["status"]


def test_a_day_without_news_only_moves_the_date(register, tmp_path, monkeypatch):
    plant = fleets.copy(register, tmp_path)
    before = plant.frame(RISKS)
    monkeypatch.delattr("warehouse.predictions.store")
    monkeypatch.delattr(scoring, "inputs")
    plant.build("inspection_ranking", as_of="2024-06-11")
    assert plant.query("SELECT DISTINCT day(as_of) FROM defect_risk") == [(11,)]
    assert_frame_equal(plant.frame(RISKS), before)


def test_time_alone_retires_and_ages_assets(register, tmp_path):
    plant = fleets.copy(register, tmp_path)
    plant.build("inspection_ranking", as_of="2024-12-01")
    assert plant.value("SELECT count(*) FROM defect_risk") == 1481 - 5
    aged = plant.frame("FROM internal.risk_inputs").join(
        register.frame("FROM internal.risk_inputs"), "asset_id"
    )
    assert (aged["bins"] != aged["bins_right"]).mean() > 0.2
    assert_frame_equal(plant.frame(RISKS), plant.frame(RISKS.replace("FROM ", "FROM live.")))


def test_new_defects_and_assets_count_at_once_without_training(register, tmp_path):
    plant = fleets.copy(register, tmp_path)
    plant.write("assets_more.csv", "asset_id,manufacturer\nLATE,Acme Power\n")
    plant.write("defects_more.parquet", pl.DataFrame({"asset_id": "NEW", "ts": ago([-1, -2])}))
    plant.build(*SCORES)
    bins = "SELECT bins FROM internal.risk_inputs WHERE asset_id = 'NEW'"
    assert plant.value(bins) != register.value(bins)
    assert plant.value("SELECT count(*) FROM models WHERE model = 'defect_risk'") == 1
    assert "Acme Power" in plant.value("SELECT reasons FROM defect_risk WHERE asset_id = 'LATE'")


def test_a_column_that_leaves_the_export_counts_neither_way(register, tmp_path):
    plant = fleets.copy(register, tmp_path)
    assets = pl.read_parquet(plant.root / "data" / "assets.parquet")
    plant.write("assets.parquet", assets.with_columns(manufacturer=pl.lit(None, str))).build(
        *SCORES
    )
    assert "no longer has manufacturer" in str(plant.query("SELECT note FROM build_notes"))
    assert not plant.query("FROM defect_risk WHERE reasons LIKE '%manufacturer%'")


@pytest.mark.parametrize("served_until", ["2023-06-01", "2024-05-01"])
def test_a_challenger_is_measured_against_the_serving_version(plant, served_until):
    fleets.fill(plant, *fleets.simulate(rate=0.1), 'algorithm = "linear"')
    plant.build("defect_risk_model", as_of=served_until)
    plant.build("models", retrain=True)
    verdict = plant.value("SELECT arg_max(verdict, trained_at) FROM models")
    assert "the serving version on held-back data: log loss 0.2" in verdict


@needs_shared_data
def test_the_kitchener_example_gives_a_risk_for_each_main(plant):
    settings = (REPOSITORY / "examples/kitchener-mains/gridvitals.toml").read_text()
    # Without the example's hint, so that the leak has to be found.
    settings = settings.replace("../../../shared/data", SHARED_DATA.resolve().as_posix())
    plant.write("gridvitals.toml", settings.replace('ignore = ["CONDITION_SCORE"]', ""))
    plant.build("defect_risk", "models")
    assert plant.value("SELECT count(*) FROM defect_risk WHERE probability > 0") == 15_903
    [(algorithm, note)] = plant.query(MODEL)
    assert algorithm not in ("age alone", "fleet rate")
    assert "Left out CONDITION_SCORE as a likely leak" in note
    # A main is found to be shallow when it is dug up: 91 of the 100 have had a break.
    assert "Left out SHALLOW_MAIN as a likely leak" in note
    assert note.count("Left out") == 2
