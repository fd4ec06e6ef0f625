"""Runs a private PostgreSQL for as long as this program's standard input stays open.

The system closes that pipe however the server ends, so not even a kill leaves PostgreSQL or its
files behind. Run as a script with the standard library only: `keeper.py BIN FOLDER [SETTING …]`.
"""

import ctypes
import os
import pwd
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

OWNER = "owner"
_PR_SET_PDEATHSIG = 1


def keep(programs: Path, folder: Path, settings: list[str]) -> None:
    options: dict[str, Any] = {"cwd": folder, "env": {}, "stdin": subprocess.DEVNULL}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    # Only the folder's owner can reach the socket, which is what makes "trust" safe.
    create = ["-D", "data", "-U", OWNER, "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
    subprocess.run([programs / "initdb", *create], check=True, stdout=subprocess.DEVNULL, **options)
    arguments = ["-D", "data", "-k", str(folder), "-h", "", *(f"--{item}" for item in settings)]
    with subprocess.Popen(
        [programs / "postgres", *arguments], preexec_fn=_tie, **options
    ) as server:
        try:
            while server.poll() is None and not select.select([sys.stdin], [], [], 0.5)[0]:
                pass
        finally:
            server.send_signal(signal.SIGQUIT)


def _tie() -> None:
    """Have Linux stop PostgreSQL should the keeper itself be killed."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGQUIT)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        keep(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(str(error))
    finally:
        shutil.rmtree(sys.argv[2], ignore_errors=True)
