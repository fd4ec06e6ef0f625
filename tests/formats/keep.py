"""Keep a tiny simulated warehouse of today's format: `python -m tests.formats.keep`.

Run it once for each new format. The archives of released formats are never made again.
"""

import json
import shutil
import tarfile
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import gridvitals
from gridvitals.demo import hydro, register, wind
from gridvitals.demo.story import NOW
from tests.plant import Plant
from warehouse.storage.formats import FORMAT_VERSION

SETTINGS = """# All of this data is simulated.
operations.grace_minutes = 0
risk.algorithm = "blend"
repairs.model = "bilstm"
"""


def contents(plant, columns_by_table=None):
    """Each public table's columns, and the count and checksum of its rows in those columns."""
    with gridvitals.connect(plant.root) as connection:
        columns_by_table = columns_by_table or dict(
            connection.sql(
                """SELECT table_name, list(column_name ORDER BY column_index) FROM duckdb_columns()
                   WHERE schema_name = 'main' AND NOT internal AND (
                       table_name IN ('assets', 'tags', 'readings', 'alarms', 'repairs', 'defects',
                           'feedback', 'load_files', 'models', 'model_metrics', 'woe', 'builds')
                       OR table_name LIKE '%history')
                   GROUP BY table_name ORDER BY table_name"""
            ).fetchall()
        )
        return {
            name: {"columns": columns, "rows": rows, "checksum": checksum}
            for name, columns in columns_by_table.items()
            for rows, checksum in connection.table(name)
            .select(*columns)
            .set_alias("t")
            .aggregate("count(*), bit_xor(md5_number(to_json(t)))::VARCHAR")
            .fetchall()
        }


if __name__ == "__main__":
    with TemporaryDirectory(prefix="plant-") as root:
        plant = Plant(root).write("gridvitals.toml", SETTINGS)
        for story in (hydro.simulate(2, 300, 240), wind.simulate(3, 500), register.simulate(1500)):
            story.write(plant.root)
        gridvitals.build(root, as_of=(NOW - timedelta(hours=4)).isoformat())
        advised = plant.value("SELECT min(asset_id) FROM repair_recommendations")
        gridvitals.feedback(root, advised, "reject", rating=2, comment="Already checked.")
        gridvitals.build(root)
        plant.write("./contents.json", json.dumps(contents(plant)))
        for disposable in ("data", ".gridvitals"):
            shutil.rmtree(plant.root / disposable)
        with tarfile.open(Path(__file__).with_name(f"{FORMAT_VERSION}.tar.xz"), "x:xz") as archive:
            archive.add(root, ".")
