import json
import shutil
from pathlib import Path

import duckdb
import pytest
from polars.testing import assert_frame_equal

import gridvitals
from tests.formats.keep import contents
from tests.plant import Plant
from warehouse.storage import formats

SCORED = ("defect_risk", "health_forecast", "time_remaining", "repair_recommendations")
GROWING = ("builds", "_history")


def unpack(version, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{version}.tar.xz"), tmp_path, filter="data")
    return Plant(tmp_path)


@pytest.fixture
def plant(tmp_path):
    return unpack(formats.FORMAT_VERSION, tmp_path)


@pytest.mark.parametrize("version", range(1, formats.FORMAT_VERSION + 1))
def test_a_kept_warehouse_opens_whole_and_its_models_say_the_same(version, tmp_path):
    plant = unpack(version, tmp_path)
    kept = json.loads((tmp_path / "contents.json").read_text())
    columns = {name: table["columns"] for name, table in kept.items()}
    assert all(kept[name]["rows"] for name in ("models", "feedback", "defect_risk_history"))
    assert contents(plant, columns) == kept
    queries = [f"SELECT COLUMNS(c -> c <> 'evidence') FROM {n} ORDER BY ALL" for n in SCORED]
    queries.append("SELECT asset_id, ts, probability FROM defect_probability ORDER BY ALL")
    said = [plant.frame(query) for query in queries]

    plant.build()  # with none of its exports left
    for name, table in contents(plant, columns).items():
        if name.endswith(GROWING):
            assert table["rows"] >= min(kept[name]["rows"], 1)
        else:
            assert table == kept[name]
    for query, before in zip(queries, said, strict=True):
        assert before.height
        now = plant.frame(query.replace("FROM ", "FROM live."))
        assert_frame_equal(now.select(before.columns), before, abs_tol=1e-4, rel_tol=1e-3)


def test_a_newer_format_is_refused_untouched(plant):
    path = plant.root / "warehouse.duckdb"
    with duckdb.connect(path) as later_release:
        later_release.sql("UPDATE builds SET format_version = format_version + 1")
    before = path.read_bytes(), sorted((plant.root / "store").iterdir())
    for attempt in (plant.build, lambda: gridvitals.connect(plant.root)):
        with pytest.raises(gridvitals.UserError, match="Upgrade gridvitals; nothing was changed"):
            attempt()
    assert (path.read_bytes(), sorted((plant.root / "store").iterdir())) == before


def test_an_older_format_is_migrated_on_the_draft(plant, monkeypatch):
    def migrate(connection, folder):
        connection.execute("CREATE TABLE migrated AS SELECT 1")
        if is_failing:
            raise OSError("No space left on device")

    older = formats.FORMAT_VERSION
    monkeypatch.setattr(formats, "FORMAT_VERSION", older + 1)
    monkeypatch.setitem(formats.MIGRATIONS, older, migrate)
    before, is_failing = (plant.root / "warehouse.duckdb").read_bytes(), True
    with pytest.raises(gridvitals.UserError, match="nothing was published"):
        plant.build("tags")
    assert (plant.root / "warehouse.duckdb").read_bytes() == before
    is_failing = False
    plant.build("tags")
    plant.build("tags")  # a second migration would find its table in the way
    assert plant.query("SELECT max(format_version), (FROM migrated) FROM builds") == [
        (older + 1, 1)
    ]
