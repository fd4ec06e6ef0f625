"""`make spark-cluster`: a standalone master and two workers on loopback, beside DuckDB."""

from ipaddress import ip_address

import psutil
import pytest

from tests.spark import fleet
from tests.spark.servers import QUICK_JAVA, standalone
from tests.spark.twins import LOCAL, assert_same, twin, writers
from warehouse.spark import session

NAMES = ("asset_health", "condition_features", "alarm_sequences", "woe", "defect_risk")


@pytest.mark.timeout(3600)
def test_two_workers_share_a_build_and_give_duckdbs_rows(plant, tmp_path):
    fleet.write(plant)
    config = LOCAL["config"] | {"spark.executor.extraJavaOptions": QUICK_JAVA}
    with standalone(tmp_path, workers=2) as master:
        clustered = twin(plant, tmp_path / "clustered", {"master": master, "config": config})
        clustered.build(*NAMES, as_of=fleet.AS_OF)
        listening = [
            ip_address(connection.laddr.ip.removeprefix("::ffff:"))
            for child in psutil.Process().children(recursive=True)
            for connection in child.net_connections()
            if connection.status == psutil.CONN_LISTEN
        ]
        session.close()
    assert {address.is_loopback for address in listening} == {True}
    for worker in ("worker0", "worker1"):
        assert any(
            "Finished task" in log.read_text() for log in tmp_path.glob(f"{worker}/**/stderr")
        )
    assert writers(clustered, "asset_health") == {"Spark"}
    plant.build(*NAMES, as_of=fleet.AS_OF)
    for name in NAMES:
        assert_same(name, clustered, plant)
