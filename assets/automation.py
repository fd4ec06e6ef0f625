"""What runs by itself: a sensor for arriving files and a schedule for retraining."""

import time
from hashlib import sha256

import dagster as dg

from assets import runs
from assets.config import BuildConfig, Plant
from assets.definitions import WarehouseAssets
from assets.graph import Graph
from warehouse.loading.files import input_files
from warehouse.settings import read_settings
from warehouse.settling import is_settled
from warehouse.storage.folder import Folder
from warehouse.user_views import view_files

RETRY_SECONDS = 3600
"""A failed build is tried again after this long: the cause may have been a full disk or a kill."""


def definitions(folder: Folder, prefix: str | None = None) -> dg.Definitions:
    assets = WarehouseAssets(Graph(folder), prefix)
    settings = read_settings(folder.settings)
    start = f"{prefix}_" if prefix else ""
    job = dg.define_asset_job(
        f"{start}build",
        dg.AssetSelection.assets(assets.definition),
        description="Load what is new, score it and publish the warehouse.",
        executor_def=dg.in_process_executor,
    )

    def run_config(*, retrain: bool) -> dg.RunConfig:
        config = BuildConfig(retrain=retrain, keep_limits=True, settled_only=True)
        return dg.RunConfig(ops={assets.name: config})

    @dg.sensor(
        name=f"{start}files_arrived",
        job=job,
        minimum_interval_seconds=15,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def files_arrived(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Builds when a file is new or changed, once it has stopped changing."""
        runs.tidy(context.instance, folder)
        last = context.instance.get_run_records(dg.RunsFilter(job_name=job.name), limit=1)
        status = last[0].dagster_run.status if last else None
        if status == dg.DagsterRunStatus.QUEUED:
            return dg.SkipReason("A build is queued, and will take what has arrived.")
        is_retry_due = (
            status == dg.DagsterRunStatus.FAILURE
            and time.time() - last[0].update_timestamp.timestamp() > RETRY_SECONDS
        )
        newest, waiting = _arrivals(folder)
        if newest in (None, context.cursor) and not is_retry_due:
            return dg.SkipReason(
                f"Waiting for {waiting} to stop changing." if waiting else "No news."
            )
        context.update_cursor(newest)
        return dg.RunRequest(run_config=run_config(retrain=False))

    retraining = dg.ScheduleDefinition(
        name=f"{start}retrain",
        job=job,
        cron_schedule=settings.operations.retrain_cron,
        execution_timezone=settings.timezone or "UTC",
        run_config=run_config(retrain=True),
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Renews the models. Learned limits stay, so that they cannot follow wear.",
    )
    return dg.Definitions(
        assets=[assets.definition],
        jobs=[job],
        sensors=[files_arrived],
        schedules=[retraining],
        resources={assets.resource_key: Plant(folder=str(folder.root))},
    )


def _arrivals(folder: Folder) -> tuple[str | None, str | None]:
    """A digest of the files that have settled, and the name of one that has not."""
    settings = read_settings(folder.settings)
    paths = {*input_files(folder, settings), *view_files(folder), *folder.feedback.rglob("*")}
    paths |= {folder.settings, folder.root / settings.repairs.mapping}
    states, waiting = [], None
    for path in sorted(path for path in paths if path.is_file()):
        if is_settled(path, settings):
            status = path.stat()
            states.append(f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
        else:
            waiting = path.name
    return sha256(str(states).encode()).hexdigest() if states else None, waiting
