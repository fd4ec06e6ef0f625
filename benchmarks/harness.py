"""Measuring a piece of work in a process of its own, and printing what was measured."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
SCALE = float(os.environ.get("BENCH_SCALE", 1))
"""Multiplies the size of generated inputs."""


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    result: Any


def measure(work: Callable[..., Any], *arguments: Any) -> Measured:
    """Time `work(*arguments)` in a new process, with that process's peak memory.

    `work` is a module-level function. If it returns a function, what it did is set-up, such as
    imports, and the returned function is what is timed.
    """
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_timed, work, arguments).result()


def command(*arguments: object) -> Measured:
    """Time a whole `gridvitals` command, start-up included. The result is what it printed."""
    return measure(_command, [str(argument) for argument in arguments]).result


def _command(arguments: list[str]) -> Measured:
    import resource

    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "gridvitals", *arguments], capture_output=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return Measured(seconds, peak / (2**20 if sys.platform == "darwin" else 1024), done.stdout)


def _timed(work: Callable[..., Any], arguments: tuple[Any, ...]) -> Measured:
    result: Any = lambda: work(*arguments)  # noqa: E731
    while callable(result):
        started = time.perf_counter()
        result = result()
        seconds = time.perf_counter() - started
    return Measured(seconds, _peak_mb(), result)


def _peak_mb() -> float:
    if sys.platform != "linux":
        return float("nan")
    # getrusage would report the peak of the parent that this process was spawned from.
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def report(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table, ready for the docs."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(*columns, box=box.MARKDOWN)
    for row in rows:
        cells = (row.get(name, "") for name in columns)
        table.add_row(*(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells))
    console = Console(width=240, markup=False, highlight=False)
    console.print(f"\n## {title}")
    console.print(table)
