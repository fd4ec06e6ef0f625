import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from gridvitals.demo import fleet
from tests.plant import Plant

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path / "plant")


@pytest.fixture(scope="session")
def demo(tmp_path_factory, worker_id):
    """A small simulated fleet, built once for all workers. Copy it before changing it."""
    base = tmp_path_factory.getbasetemp()
    shared = Plant((base if worker_id == "master" else base.parent) / "demo")
    with FileLock(shared.root.with_suffix(".lock")):
        if not (shared.root / "warehouse.duckdb").exists():
            fleet.write(shared.root, 0.1, 0)
            shared.build()
    return shared
