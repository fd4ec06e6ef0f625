"""What `gridvitals status` prints."""

from pathlib import Path

import gridvitals
from gridvitals.terminal import print_table, printable
from warehouse.schema import inputs


def show_status(folder: Path) -> None:
    with gridvitals.connect(folder) as connection:
        [(build_id, built_at, as_of)] = connection.sql(
            "SELECT build_id, built_at, as_of FROM builds ORDER BY build_id DESC LIMIT 1"
        ).fetchall()
        print(f"Build {build_id} of {built_at:%Y-%m-%d %H:%M} UTC, as of {printable(as_of)}\n")
        counts = [
            (table.name, connection.sql(f"SELECT count(*) FROM {table.name}").fetchall()[0][0])
            for table in inputs.TABLES
        ]
        print_table(["input", "rows"], [(name, f"{n:,}" if n else "none") for name, n in counts])
        models = connection.sql(
            """SELECT model, if(is_pinned, 'pinned', status) AS status, algorithm, note FROM (
                   SELECT model, 'serving' AS status, is_pinned, algorithm, note
                   FROM internal.model_versions WHERE is_serving
                   UNION ALL BY NAME FROM internal.model_problems
               ) ORDER BY model, status DESC"""
        )
        print()
        print_table(models.columns, models.fetchall())
        for name, note in connection.sql("FROM build_notes ORDER BY name, note").fetchall():
            print(f"\n{name}: {printable(note)}", end="")
        print()
