"""What a planner reads from a built register."""

import json
import re

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

from tests.risk.fleets import BAD_MAKER, END
from udfs.payload import Payload
from udfs.risk.model import RiskModel

RATING = 'it\'s "rated"'


def served(plant):
    return RiskModel.from_payload(
        Payload.from_bytes(plant.value("SELECT payload FROM internal.model_payloads"))
    )


def test_a_join_with_the_live_view_equals_the_model_and_the_stored_table(register):
    joined = register.frame(
        """SELECT risk.* FROM live.defect_risk AS risk JOIN assets USING (asset_id)
           WHERE voltage_kv = 220 ORDER BY asset_id"""
    )
    stored = register.frame("FROM defect_risk").join(joined, "asset_id", "semi").sort("asset_id")
    assert len(joined) > 400
    assert_frame_equal(joined, stored, check_exact=True)

    inputs = register.frame("FROM internal.risk_inputs").join(joined, "asset_id", "semi")
    bins, model = pa.array(inputs.sort("asset_id")["bins"].to_list()), served(register)
    assert model.score(bins).to_pylist() == joined["probability"].to_list()
    assert model.explain(bins).to_pylist() == joined["reasons"].to_list()
    assert [row[0]["level"] for row in model.rank(bins).to_pylist()] == joined["level"].to_list()


def test_the_woe_table_holds_the_weights_that_scoring_uses(register):
    model = served(register)
    number = [feature["name"] for feature in model.features].index("manufacturer")
    positions, published = zip(
        *register.query(
            "SELECT position, woe FROM woe WHERE target = 'defect' AND feature = 'manufacturer'"
        ),
        strict=True,
    )
    bins = np.zeros((len(positions), len(model.features)), int)
    bins[:, number] = positions
    for encode, _ in model.occurrence.members:
        used = encode(bins)[:, list(encode.features).index(number)]
        assert used == pytest.approx(published, abs=1e-6)


def test_each_asset_is_scored_in_the_published_bin_of_its_age(register):
    number = [feature["name"] for feature in served(register).features].index("age")
    inside, scored = register.query(
        f"""SELECT count(*) FILTER (coalesce(age >= lower_bound AND age < upper_bound, true)),
                   count(*)
            FROM (SELECT *, epoch(build_as_of() - commissioned_on) / 86400 / 365.25 AS age
                  FROM internal.risk_inputs JOIN assets USING (asset_id))
            JOIN woe ON target = 'defect' AND feature = 'age' AND position = bins[{number + 1}]"""
    )[0]
    assert inside == scored == 1481


def test_only_assets_in_service_are_scored(register):
    unscored = register.frame("FROM assets ANTI JOIN defect_risk USING (asset_id)")
    assert sorted(unscored["asset_id"]) == [f"A{k:04}" for k in range(20)]


def test_probabilities_are_near_the_true_rates(register):
    rates = dict(
        register.query(
            """SELECT manufacturer = ?, avg(probability)
               FROM defect_risk JOIN assets USING (asset_id)
               WHERE manufacturer IN (?, 'Borel', 'Cask', 'Dorn') GROUP BY ALL""",
            BAD_MAKER,
            BAD_MAKER,
        )
    )
    # A fleet rate of 0.08 a year, of which a quarter of the assets have six times the others'.
    assert rates[True] == pytest.approx(1 - np.exp(-0.08 * 6 / 2.25), rel=0.25)
    assert rates[False] == pytest.approx(1 - np.exp(-0.08 / 2.25), rel=0.35)


def test_levels_follow_their_cause_and_add_up(register):
    urgent = dict(
        register.query(
            """SELECT voltage_kv, avg((level = 'urgent')::INT)
               FROM defect_risk JOIN assets USING (asset_id) GROUP BY ALL"""
        )
    )
    assert urgent[220] > 0.95
    assert urgent[35] < 0.05
    sums = register.frame("SELECT sum(probability) FROM defect_risk_levels GROUP BY asset_id")
    assert sums.to_numpy() == pytest.approx(1)


def test_the_first_reason_is_the_bad_maker_with_its_true_counts(register):
    first = register.value(
        """SELECT mode(split_part(reasons, '; ', 1)) FROM defect_risk JOIN assets USING (asset_id)
           WHERE manufacturer = ?""",
        BAD_MAKER,
    )
    said = re.fullmatch(r"manufacturer Acme Power: (.+)× the fleet's rate, (\d+) assets", first)
    made = register.value(
        "SELECT count(*) FROM assets WHERE manufacturer ILIKE 'acme%' AND asset_id <> 'NEW'"
    )
    assert float(said[1]) == pytest.approx(6 / 2.25, rel=0.2)
    assert int(said[2]) == made
    assert not register.query(
        "FROM defect_risk WHERE regexp_matches(reasons, 'manufacturer (Borel|Cask|Dorn)')"
    )


def test_spellings_are_merged_under_the_usual_one(register):
    bins = register.query(
        "SELECT bin FROM woe WHERE target = 'defect' AND feature = 'manufacturer'"
    )
    assert {name for (name,) in bins} == {"(missing)", "Acme Power", "Borel", "Cask", "Dorn"}
    assert {target for (target,) in register.query("SELECT target FROM woe")} == {
        "defect",
        "urgent",
        "general",
    }


def test_ids_free_text_and_leaks_are_left_out_and_named(register):
    notes = dict(register.query("SELECT feature, note FROM risk_features WHERE NOT is_used"))
    assert notes["serial_number"] == notes["remarks"] == "an id or free text"
    assert "tells which assets have had a defect" in notes["health_score"]
    assert '"replaced" have had a defect' in notes["status"]
    note = register.value("SELECT note FROM models WHERE model = 'defect_risk'")
    assert "health_score as a likely leak" in note
    assert "status as a likely leak" in note
    weighed = {name for (name,) in register.query("SELECT feature FROM woe")}
    assert not weighed & {"serial_number", "remarks", "health_score", "status"}


def test_numbers_written_as_text_are_numbers(register):
    assert register.value("SELECT count(lower_bound) FROM woe WHERE feature = ?", RATING) > 10


def test_the_backtest_stands_beside_age_alone(register):
    metrics = register.frame("FROM model_metrics WHERE metric = 'average_precision'")
    assert set(metrics["split"]) == {"time", "unseen_assets"}
    assert set(metrics["baseline"]) == {"age alone"}
    assert (metrics["value"] > metrics["baseline_value"]).all()
    assert (metrics["value"] < 0.5).all()  # a leak would be near 1
    parameters = json.loads(register.value("SELECT parameters FROM models WHERE is_serving"))
    assert (parameters["horizon_days"], parameters["snapshots"]) == (365, 3)

    gains = register.frame("FROM risk_gains ORDER BY share_inspected")
    top = register.value(
        """SELECT value FROM model_metrics
           WHERE metric = 'found_in_top_10_percent' AND split = 'time'"""
    )
    assert gains["share_found"].is_sorted()
    assert gains["share_found"].gather([9, 99]).to_list() == pytest.approx([top, 1])


def test_the_ranking_weighs_risk_by_severity_and_criticality(register):
    ranking = register.frame(
        """SELECT rank, priority, risk.probability * coalesce(assets.criticality, 2)
                   * (8 * urgent.probability + 2 * (1 - urgent.probability)) AS expected
           FROM inspection_ranking JOIN assets USING (asset_id)
           JOIN defect_risk AS risk USING (asset_id)
           JOIN (FROM defect_risk_levels WHERE level = 'urgent') AS urgent USING (asset_id)
           ORDER BY rank"""
    )
    assert ranking["rank"].to_list() == list(range(1, 1482))
    assert ranking["priority"].is_sorted(descending=True)
    assert ranking["priority"].to_numpy() == pytest.approx(ranking["expected"], rel=1e-5)


def test_the_profile_counts_missing_values(register):
    profile = register.frame("FROM register_profile").rows_by_key("column_name", named=True)
    assert profile["manufacturer"][0]["n_missing"] == 30 - 4  # every 50th, unless also a 7th
    assert profile["latitude"][0]["share_missing"] == 1


def what_if(plant, candidate):
    return plant.query("SELECT probability, level, reasons FROM live.defect_risk_if(?)", candidate)


def test_what_if_equals_the_same_asset_in_the_register(register):
    twin = register.frame("FROM assets WHERE asset_id = 'NEW'").drop("asset_id")
    assert what_if(register, twin.write_ndjson()) == register.query(
        "SELECT probability, level, reasons FROM defect_risk WHERE asset_id = 'NEW'"
    )


def test_what_if_takes_a_few_columns_in_any_spelling(register):
    old = {"commissioned_on": f"{END.year - 35}-01-01", "VOLTAGE_KV": 220}
    [(bad, level, reasons)] = what_if(register, old | {"manufacturer": " acme POWER"})
    [(unknown, _, _)] = what_if(register, old | {"manufacturer": "never heard of"})
    [(good, _, _)] = what_if(register, old | {"manufacturer": "Borel"})
    assert bad > unknown > good
    assert level == "urgent"
    assert reasons.startswith("manufacturer Acme Power")
    assert len(what_if(register, "{}")) == 1


def test_what_if_names_the_near_column(register):
    with pytest.raises(duckdb.Error, match='Did you mean "manufacturer"'):
        what_if(register, {"manufactuer": "Borel"})


def test_a_plain_client_reads_the_stored_results(register):
    with duckdb.connect(register.root / "warehouse.duckdb", read_only=True) as plain:
        for name in ("defect_risk", "inspection_ranking", "woe", "risk_features", "risk_gains"):
            assert isinstance(plain.sql(f"FROM {name}").pl().row(0), tuple)
        assert plain.sql("FROM inspection_ranking").pl().select(pl.len()).item() == 1481
