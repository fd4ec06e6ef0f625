import os
import signal
import subprocess
import sys
from typing import Annotated

import typer

from gridvitals.commands import FolderArgument


def ui(
    folder: FolderArgument,
    port: Annotated[int, typer.Option(min=1, max=65535, help="Port on 127.0.0.1.")] = 3000,
) -> None:
    """Run Dagster: its UI, the sensor for arriving files and the retraining schedule."""
    from assets.instance import open_instance
    from assets.runs import dagster_home
    from warehouse.settings import read_settings
    from warehouse.storage.folder import Folder

    plant = Folder(folder)
    read_settings(plant.settings)
    open_instance(plant).dispose()
    home = dagster_home(plant)
    print(f"Dagster is starting at http://127.0.0.1:{port}. Ctrl+C stops it.", flush=True)
    options = ["--host", "127.0.0.1", "--port", str(port), "--log-level", "warning"]
    # A shell starts `… &` with SIGINT ignored. Dagster would inherit that, and ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    dagster = subprocess.Popen(
        [sys.executable, "-m", "dagster", "dev", "-m", "gridvitals.code_location", *options],
        # Dagster imports from its working folder, where a user's `assets.py` would hide ours.
        cwd=home,
        env=os.environ
        | {
            "DAGSTER_HOME": str(home),
            "GRIDVITALS_DIR": str(plant.root),
            "PYTHONWARNINGS": "ignore",
        },
    )
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: dagster.terminate())
    raise typer.Exit(dagster.wait())
