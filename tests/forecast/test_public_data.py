"""Guards against a real loss of skill. They are looser than the targets, which leave no room."""

import pytest

from benchmarks import quality_forecast, quality_remaining
from tests.plant import needs_shared_data

pytestmark = [pytest.mark.slow, needs_shared_data]


def test_the_oil_temperature_of_a_real_transformer(tmp_path):
    row = quality_forecast.evaluate(tmp_path)
    assert row["10 h RMSE ÷ persistence"] < 0.88
    assert 0.7 < row["10 h coverage"] < 0.9


def test_the_life_left_in_simulated_engines(tmp_path):
    quality_remaining.build(tmp_path, "", is_together=False)
    row = quality_remaining.row("default", *quality_remaining.predict(tmp_path, "defect").T)
    assert row["RMSE"] < 11.5
    assert 0.7 < row["coverage"] < 0.95
