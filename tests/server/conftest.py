import pytest

from gridvitals.server.catalog.postgres import find_programs
from tests.plant import Plant
from tests.server.serving import fill, serve


@pytest.fixture(scope="session")
def served_plant(tmp_path_factory):
    plant = fill(Plant(tmp_path_factory.mktemp("served")))
    return plant.write("gridvitals.toml", "seed = 1").write("feedback/ratings.csv", "a\n1")


@pytest.fixture(scope="session")
def server(served_plant):
    with serve(served_plant.root, catalog=bool(find_programs())) as address:
        yield address


@pytest.fixture
def client(server):
    with server.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def demo_server(demo):
    """For what needs trained models."""
    with serve(demo.root, catalog=bool(find_programs())) as address:
        yield address
