"""Reaching Spark, and saying plainly why it cannot be reached."""

import os
import re
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from warehouse.errors import UserError
from warehouse.settings.spark import SparkSettings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_JAVA_VERSIONS = range(17, 24)
"""Spark 4.0 needs 17, and its Hadoop calls a method that 24 removed."""
_CONNECT_SECONDS = 10

_MEANING = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",  # an overflow is an error, not another number
    "spark.sql.variable.substitute": "false",  # "${…}" in a user's text stays text
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
}
"""What the results depend on, so neither a cluster's defaults nor `[spark.config]` change it."""
_TUNING = {
    # Series pack so well that Spark would take a large one for small enough to broadcast.
    "spark.sql.sources.fileCompressionFactor": "4",
    # Each constraint is carried through every projection, which takes longer than it saves.
    "spark.sql.constraintPropagation.enabled": "false",
    # Spark prints each plan for its UI, again at every stage.
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "2000",
}

_current: "tuple[object, SparkSession] | None" = None


def check(settings: SparkSettings) -> None:
    """Raise what would stop a session from starting, without the cost of starting one."""
    if not all(map(find_spec, ["pyspark", "grpc_status"] if settings.is_connect else ["pyspark"])):
        raise UserError('engine = "spark" needs an extra. Run: pip install "gridvitals[spark]"')
    if not settings.is_connect:
        _check_java()
    if settings.master.startswith(("spark://", "sc://")):
        peer = _reach(settings.master)
        is_hidden = settings.driver_host == SparkSettings().driver_host
        if is_hidden and not settings.is_connect and not ip_address(peer).is_loopback:
            raise UserError(
                "The workers of a master on another machine must reach this one. "
                "Set driver_host in [spark] to this machine's address."
            )


def session(settings: SparkSettings) -> "SparkSession":
    """The process's session. It outlives a build, because Java takes seconds to start."""
    global _current
    key = settings.model_dump(exclude={"slice_rows"})
    if _current and _current[0] != key:
        close()
    if not _current:
        _current = key, _start(settings)
    return _current[1]


def close() -> None:
    global _current
    if _current:
        (_, spark), _current = _current, None
        spark.stop()


def _start(settings: SparkSettings) -> "SparkSession":
    from pyspark.sql import SparkSession

    given = _TUNING | settings.config | _MEANING
    if settings.is_connect:
        return SparkSession.builder.remote(settings.master).config(map=given).create()
    os.environ.setdefault("SPARK_LOCAL_IP", settings.driver_host)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    logging = Path(__file__).with_name("log4j2.properties").as_uri()
    driver = {
        "spark.app.name": "gridvitals",
        "spark.master": settings.master,
        "spark.driver.host": settings.driver_host,
        "spark.driver.bindAddress": settings.driver_host,
        "spark.driver.memory": "3g",
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={logging}",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    if settings.is_local:
        driver["spark.sql.shuffle.partitions"] = str(4 * (os.cpu_count() or 1))
    return SparkSession.builder.config(map=driver | given).getOrCreate()


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    need = 'engine = "spark" needs Java 17 or 21'
    if not java:
        where = f"in JAVA_HOME ({home})" if home else "on the PATH"
        raise UserError(f"{need}, and there is none {where}. Install it, or set JAVA_HOME.")
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "((\d+)[^"]*)"', said)
    if not version or int(version[2]) not in _JAVA_VERSIONS:
        found = f"is version {version[1]}" if version else "does not start"
        raise UserError(f"{need}, and {java} {found}. Set JAVA_HOME to another.")


def _reach(master: str) -> str:
    """The IP address at which it answers. Spark itself would retry for minutes."""
    url = urlsplit(master.partition(";")[0])  # the rest may hold a token, and is never shown
    kind, port = ("Spark Connect server", 15002) if url.scheme == "sc" else ("Spark master", 7077)
    for place in url.netloc.split(","):  # a master may have stand-bys
        try:
            one = urlsplit(f"//{place}")
            if not one.hostname:
                raise ValueError("it names no host")
            address = (one.hostname, one.port or port)
            with socket.create_connection(address, _CONNECT_SECONDS) as connection:
                return str(connection.getpeername()[0])
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
    raise UserError(f"Cannot reach the {kind} at {url.netloc}: {cause}. Check master in [spark].")
