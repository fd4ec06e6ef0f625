"""Spark's own servers as child processes, bound to loopback."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

LOOPBACK = "127.0.0.1"
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=200m"
"""On small data, Java's optimising compiler costs more than it saves."""
SMALL_DATA = {"spark.sql.shuffle.partitions": 2, "spark.sql.codegen.wholeStage": False}


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


@contextmanager
def server(folder, port, main_class, *arguments, java=""):
    """Run one of Spark's programs in `folder`, from when it listens on `port`."""
    home = Path(find_spec("pyspark").origin).parent
    folder.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": sys.executable,
        "JAVA_TOOL_OPTIONS": f"{QUICK_JAVA} {java}",
    }
    command = [home / "bin" / "spark-class", main_class, *map(str, arguments)]
    log = folder / "log.txt"
    with log.open("w") as out:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=out, stderr=out, process_group=0
        )
    try:
        while not _listens(port):
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.5)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


@contextmanager
def connect_server(folder):
    """The address of a Spark Connect server."""
    port = free_port()
    properties = {
        "spark.connect.grpc.binding.address": LOOPBACK,
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": LOOPBACK,
        "spark.ui.enabled": "false",
    }
    with server(
        folder,
        port,
        "org.apache.spark.deploy.SparkSubmit",
        *("--master", "local[2]", "--driver-memory", "2g"),
        *(f"--conf={name}={value}" for name, value in properties.items()),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"),
    ):
        yield f"sc://{LOOPBACK}:{port}"


@contextmanager
def standalone(folder, workers):
    """The address of a master, whose workers have one core each."""
    # A master and a worker cannot turn their web pages off, so they ask for a key that no one has.
    lock = "org.apache.spark.ui.JWSFilter"
    java = (
        f"-Dspark.ui.enabled=false -Dspark.master.rest.enabled=false -Dspark.ui.filters={lock} "
        f"-Dspark.{lock}.param.secretKey={secrets.token_urlsafe(48)}"
    )
    with ExitStack() as stack:

        def start(name, main_class, *arguments):
            port = free_port()
            places = ("--host", LOOPBACK, "--port", port, "--webui-port", 0)
            main_class = f"org.apache.spark.deploy.{main_class}"
            stack.enter_context(
                server(folder / name, port, main_class, *places, *arguments, java=java)
            )
            return f"spark://{LOOPBACK}:{port}"

        master = start("master", "master.Master")
        for name in (f"worker{number}" for number in range(workers)):
            share = ("--cores", 1, "--memory", "1g", "--work-dir", folder / name)
            start(name, "worker.Worker", *share, master)
        yield master


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
