"""Sequences and floods equal those of an independent pandas version."""

import ibis
import numpy as np
import pandas as pd
import pytest

from benchmarks.speed_alarms import pandas_floods, pandas_sequences
from gridvitals import connect
from tests.plant import SHARED_DATA, needs_shared_data
from warehouse.alarms.templates import name, template

SOURCES = {
    "wind-events/event_data.csv": 'asset_id = "turbine_num", ts = "time_on", code = "code"',
    "edp-wind/wind-farm-1-logs-testing.csv": (
        'asset_id = "UnitTitle", ts = "TimeDetected", message = "Remark"'
    ),
}


def assert_same_as_pandas(plant):
    plant.build("alarm_sequences", "alarm_floods", as_of="2030-01-01")
    with connect(plant.root) as warehouse:
        alarms = ibis.memtable(warehouse.sql("FROM alarms").to_arrow_table())
        arrivals = (
            warehouse.sql(
                """SELECT asset_id, ts FROM repairs UNION ALL
               SELECT asset_id, ts FROM alarms WHERE message ILIKE '%local control%'"""
            )
            .to_arrow_table()
            .to_pandas()
        )
        sequences = (
            warehouse.sql("FROM alarm_sequences ORDER BY asset_id, ts, alarm")
            .to_arrow_table()
            .to_pandas()
        )
        floods = warehouse.sql("FROM alarm_floods ORDER BY started_at").to_arrow_table().to_pandas()
    alarm = name(alarms.code, template(alarms.message))
    alarms = alarms.select("asset_id", "ts", alarm=alarm).to_pyarrow().to_pandas()
    arrivals = arrivals.astype(alarms.dtypes[["asset_id", "ts"]])
    for ours, theirs in (
        (sequences, pandas_sequences(alarms, arrivals)),
        (floods, pandas_floods(alarms.assign(site="(no site)"))),
    ):
        assert len(ours) > 5
        pd.testing.assert_frame_equal(ours[theirs.columns], theirs, check_dtype=False)


@needs_shared_data
@pytest.mark.parametrize("path", SOURCES)
def test_public_logs(plant, path):
    source = f'table = "alarms"\npath = "{(SHARED_DATA / path).as_posix()}"'
    plant.write("gridvitals.toml", f"[[source]]\n{source}\ncolumns = {{ {SOURCES[path]} }}\n")
    assert_same_as_pandas(plant)
    assert plant.value("SELECT count(*) FROM alarm_kinds") < 260


def test_a_random_log_full_of_ties_and_exact_limits(plant):
    rng = np.random.default_rng(0)
    minutes = np.cumsum(rng.choice([0, 1, 2, 5, 61], 6000, p=[0.4, 0.3, 0.2, 0.09, 0.01]))
    alarms = pd.DataFrame(
        {
            "asset_id": rng.choice(["A", "B"], len(minutes)),
            "ts": pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, "min"),
            "code": rng.choice(list("abcdefgh"), len(minutes)),
        }
    )
    repairs = alarms[::400].rename(columns={"code": "action"})
    plant.write("alarms.csv", alarms.to_csv(index=False))
    assert_same_as_pandas(plant.write("repairs.csv", repairs.to_csv(index=False)))
