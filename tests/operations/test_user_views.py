import pytest

from assets.graph import Graph
from warehouse.errors import AssetFailed, UserError
from warehouse.storage.folder import Folder

NORTH = "-- The north site's assets.\nSELECT asset_id FROM assets WHERE site = 'north'; -- only\n"


@pytest.fixture
def plant(plant):
    plant.write("assets.csv", "asset_id,site\nA,north\nB,south\n")
    plant.write("sql/North Site.sql", NORTH)
    return plant.write("./counted.sql", "SELECT count(*) AS n FROM main.north_site")


def test_files_become_views_in_the_lineage_and_leave_with_their_file(plant):
    plant.build("counted")
    assert plant.query("FROM counted") == [(1,)]
    described = "SELECT comment FROM duckdb_views() WHERE view_name = ?"
    assert plant.query(described, "north_site") == [("The north site's assets.",)]
    parents = Graph(Folder(plant.root)).parents
    assert (parents["counted"], parents["north_site"]) == (["north_site"], ["assets"])
    (plant.root / "counted.sql").unlink()
    plant.build("north_site")
    assert plant.query(described, "counted") == []


@pytest.mark.parametrize(
    "text",
    ["SELECT nope FROM assets", "SELEC 1", "DROP TABLE assets", "SELECT 1; DELETE FROM assets"],
)
def test_a_broken_file_fails_alone_and_keeps_its_last_view(plant, text):
    plant.build("counted")
    plant.write("sql/North Site.sql", text).write("assets_new.csv", "asset_id,site\nC,north\n")
    with pytest.raises(AssetFailed, match=r"North Site\.sql"):
        plant.build("counted", "assets")
    assert plant.query("FROM counted") == [(2,)]
    plant.write("sql/North Site.sql", NORTH).build("counted")
    assert plant.query("FROM build_notes WHERE name = 'north_site'") == []


def test_a_file_cannot_take_the_name_of_a_table(plant):
    with pytest.raises(UserError, match='already has "readings"'):
        plant.write("sql/readings.sql", "SELECT 1").build()
