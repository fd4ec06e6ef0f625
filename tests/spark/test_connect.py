"""The command line, through a Spark Connect server."""

import pytest

from gridvitals.demo import register, wind
from tests.plant import run_cli
from tests.spark.servers import SMALL_DATA, connect_server
from tests.spark.twins import assert_same, twin, writers


@pytest.mark.slow
def test_a_build_through_spark_connect_needs_no_java_of_its_own(plant, tmp_path):
    register.simulate(300, years=3).write(plant.root)
    plant.write("gridvitals.toml", '[risk]\nalgorithm = "linear"').build("internal.risk_inputs")
    alarms = wind.simulate(3, days=30).tables["alarms"]
    plant.write("alarms.parquet", alarms)
    with connect_server(tmp_path / "server") as address:
        remote = twin(plant, tmp_path / "remote", {"master": address, "config": SMALL_DATA})
        selection = ("--select", "internal.alarm_events", "--select", "defect_risk")
        done = run_cli("build", remote.root, *selection, JAVA_HOME=str(tmp_path))
    assert done.returncode == 0, done.stderr
    plant.build("internal.alarm_events", "defect_risk")
    assert writers(remote, "internal.alarm_events") == {"Spark"}
    assert_same("internal.alarm_events", remote, plant)
    assert_same("defect_risk", remote, plant)
