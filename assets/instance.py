"""The Dagster instance of a folder, and a run on it from this process."""

from collections.abc import Iterable
from pathlib import Path

import dagster as dg
from filelock import FileLock

from assets.definitions import OP_NAME, BuildConfig, Plant, key_of, warehouse_assets
from assets.graph import Graph
from warehouse.storage.folder import Folder

_CONFIG = """\
telemetry:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 1
"""


def dagster_home(folder: Folder) -> Path:
    """The command line and the UI share it, so that the UI shows every build."""
    home = folder.state / "dagster"
    home.mkdir(parents=True, exist_ok=True)
    return home


def open_instance(folder: Folder) -> dg.DagsterInstance:
    home = dagster_home(folder)
    with FileLock(home / "setup.lock"):
        if not (home / "dagster.yaml").exists():
            (home / "dagster.yaml").write_text(_CONFIG)
        return dg.DagsterInstance.from_config(str(home))


def materialize(folder: Folder, config: BuildConfig, select: Iterable[str]) -> list[str]:
    """Run the named assets with all that they read, or all assets. Returns those that ran."""
    graph = Graph(folder)
    selection = [key_of(name) for name in graph.with_ancestors(select)]
    with open_instance(folder) as instance:
        result = dg.materialize(
            [warehouse_assets(graph)],
            selection=dg.AssetSelection.assets(*selection) if selection else None,
            instance=instance,
            resources={"plant": Plant(folder=str(folder.root))},
            run_config=dg.RunConfig(
                ops={OP_NAME: config}, loggers={"console": {"config": {"log_level": "CRITICAL"}}}
            ),
        )
    events = result.get_asset_materialization_events()
    return [".".join(event.asset_key.path) for event in events if event.asset_key]
