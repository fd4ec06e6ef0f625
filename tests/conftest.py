import pytest
from hypothesis import HealthCheck, settings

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
