"""Keeping Dagster's list of runs true and short.

Dagster cannot tell that a local run was killed: it would show it as running for ever, and hold the
queue behind it. So a run holds a lock while it works, and a run whose lock is free has died.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from warehouse.storage.folder import Folder

RUNS_KEPT = 100
_STARTUP = timedelta(minutes=10)
"""A run that has not taken its lock after this long died while starting."""
_UNDER_WAY = [
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def dagster_home(folder: Folder) -> Path:
    """The command line and the UI share it, so that the UI shows every build."""
    return folder.state / "dagster"


@contextmanager
def alive(instance: dg.DagsterInstance, folder: Folder, run_id: str) -> Iterator[None]:
    (folder.state / "runs").mkdir(parents=True, exist_ok=True)
    with FileLock(_lock_path(folder, run_id)):
        tidy(instance, folder)
        try:
            yield
        finally:
            with suppress(PermissionError):  # Windows: `tidy` removes it once the run has ended
                _lock_path(folder, run_id).unlink()


def tidy(instance: dg.DagsterInstance, folder: Folder) -> None:
    """Fail the runs that died and, in the folder's own instance, delete the oldest."""
    is_ours = instance.is_persistent and Path(instance.root_directory) == dagster_home(folder)
    for path in (folder.state / "runs").glob("*.lock"):
        with suppress(Timeout, PermissionError), FileLock(path, blocking=False):
            _fail(instance, instance.get_run_by_id(path.stem))
            path.unlink(missing_ok=True)
    if not is_ours:
        return
    overdue = dg.RunsFilter(statuses=_UNDER_WAY, updated_before=datetime.now(UTC) - _STARTUP)
    for run in instance.get_runs(overdue):
        if not _lock_path(folder, run.run_id).exists():
            _fail(instance, run)
    if (excess := instance.get_runs_count() - RUNS_KEPT) > 0:
        for run in instance.get_runs(limit=excess, ascending=True):
            if run.is_finished:
                instance.delete_run(run.run_id)
                for path in dagster_home(folder).glob(f"history/runs/{run.run_id}.db*"):
                    path.unlink()


def _fail(instance: dg.DagsterInstance, run: dg.DagsterRun | None) -> None:
    if run and not run.is_finished:
        instance.report_run_failed(run, "The run's process died. The warehouse is whole.")


def _lock_path(folder: Folder, run_id: str) -> Path:
    return folder.state / "runs" / f"{run_id}.lock"
