"""The Dagster instance of a folder, and a run on it from this process."""

import shutil
from collections.abc import Iterable

import dagster as dg
from filelock import FileLock
from sqlalchemy.exc import DatabaseError

from assets.config import BuildConfig, Plant
from assets.definitions import WarehouseAssets
from assets.graph import Graph
from assets.runs import dagster_home
from warehouse.errors import UserError
from warehouse.storage.folder import Folder

_CONFIG = """\
telemetry:
  enabled: false
nux:
  enabled: false
python_logs:
  python_log_level: INFO
concurrency:
  runs:
    max_concurrent_runs: 1
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
retention:
  schedule:
    purge_after_days: 400
  sensor:
    purge_after_days:
      skipped: 1
      failure: 30
      success: 30
"""


def open_instance(folder: Folder) -> dg.DagsterInstance:
    home = dagster_home(folder)
    folder.state.mkdir(exist_ok=True)
    with FileLock(folder.state / "dagster.lock"):
        if not home.exists():
            # Made aside and renamed, so that a kill cannot leave half a database.
            aside = home.with_suffix(".new")
            shutil.rmtree(aside, ignore_errors=True)
            aside.mkdir()
            (aside / "dagster.yaml").write_text(_CONFIG)
            with dg.DagsterInstance.from_config(str(aside)) as instance:
                instance.get_runs_count()
                instance.all_asset_keys()
                instance.all_instigator_state()
            aside.rename(home)
    event_log = {
        "module": "assets.event_log",
        "class": "OpenEventLog",
        "config": {"base_dir": str(home / "history" / "runs")},
    }
    return dg.DagsterInstance.local_temp(str(home), overrides={"event_log_storage": event_log})


def materialize(folder: Folder, config: BuildConfig, select: Iterable[str] = ()) -> list[str]:
    """Run the named assets with all that they read, or all assets. Returns those that ran."""
    assets = WarehouseAssets(Graph(folder))
    selection = [assets.keys[name] for name in assets.graph.with_ancestors(select)]
    try:
        with open_instance(folder) as instance:
            result = dg.materialize(
                [assets.definition],
                selection=dg.AssetSelection.assets(*selection) if selection else None,
                instance=instance,
                resources={assets.resource_key: Plant(folder=str(folder.root))},
                run_config=dg.RunConfig(
                    ops={assets.name: config},
                    loggers={"console": {"config": {"log_level": "CRITICAL"}}},
                ),
            )
    except DatabaseError as error:
        raise UserError(
            f"Cannot write Dagster's record in {dagster_home(folder)}: {error.orig}. If the disk "
            "has room, delete that folder: it holds only the list of runs."
        ) from error
    return [
        ".".join(event.materialization.asset_key.path)
        for event in result.get_asset_materialization_events()
        if "seconds" in event.materialization.metadata
    ]
