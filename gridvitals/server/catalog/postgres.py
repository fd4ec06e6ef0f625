"""A private PostgreSQL from the user's installation: finding, starting and stopping it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from glob import glob
from pathlib import Path

import psycopg

from warehouse.errors import UserError

_PORT = 5432
"""Only names the socket file. No TCP port is opened."""
_START_SECONDS = 120
_USUAL_PLACES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


def find_programs(chosen: Path | None = None) -> Path | None:
    """The folder that holds `initdb` and `postgres`: the chosen one, PATH's, or the newest."""
    if os.name != "posix":
        return None
    usual = [Path(found) for pattern in _USUAL_PLACES for found in glob(pattern)]  # noqa: PTH207
    usual.sort(key=lambda path: [int(n) for n in re.findall(r"\d+", str(path))], reverse=True)
    on_path = [Path(found).resolve().parent] if (found := shutil.which("initdb")) else []
    folders = [chosen] if chosen else on_path + usual
    return next((f for f in folders if (f / "initdb").exists() and (f / "postgres").exists()), None)


class Postgres:
    def __init__(self, programs: Path, settings: Mapping[str, object]) -> None:
        # A socket's path must be short, and within reach of the unprivileged user.
        self.folder = Path(tempfile.mkdtemp(prefix="gridvitals-catalog-", dir="/tmp"))
        self.socket = self.folder / f".s.PGSQL.{_PORT}"
        keeper = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py"))]
        options = [f"{name}={value}" for name, value in {"port": _PORT, **settings}.items()]
        with tempfile.TemporaryFile("w+") as output:
            self._keeper = subprocess.Popen(
                [*keeper, str(programs), str(self.folder), *options],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # so that it survives a kill of our process group
            )
            if not self._comes_up():
                self.stop()
                output.seek(0)
                raise UserError(f"PostgreSQL in {programs} did not start: {output.read().strip()}")

    def is_running(self) -> bool:
        return self._keeper.poll() is None

    def connect(self, database: str = "postgres") -> psycopg.Connection:
        """As the superuser, for our own statements only."""
        # The empty values keep the user's PG* variables from sending us elsewhere.
        return psycopg.connect(
            f"port={_PORT} user=owner hostaddr='' options='' client_encoding=UTF8 sslmode=disable "
            "channel_binding=disable target_session_attrs=any",
            host=str(self.folder),
            dbname=database,
            autocommit=True,
        )

    def stop(self) -> None:
        self._keeper.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _comes_up(self) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while self.is_running() and time.monotonic() < deadline:
            try:
                self.connect().close()
            except psycopg.OperationalError:
                time.sleep(0.05)
            else:
                return True
        return False
