import shutil

import pytest

from tests.plant import Plant
from tests.repairs import station


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    plant = station.write(Plant(tmp_path_factory.mktemp("station")))
    station.build(plant)
    return plant


@pytest.fixture
def copy(built, tmp_path):
    return Plant(shutil.copytree(built.root, tmp_path / "copy"))
