"""Progress and tables for a person at a terminal."""

import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime
from threading import Event, Thread

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class _Latest(logging.Handler):
    message = "starting"

    def emit(self, record: logging.LogRecord) -> None:
        self.message = printable(record.getMessage())


@contextmanager
def progress() -> Iterator[None]:
    """Show what the work is doing: as a spinner on a terminal, else as a line now and then."""
    console, latest, done = Console(stderr=True), _Latest(), Event()
    spinner = console.status("") if console.is_terminal else None
    started = time.monotonic()

    def show() -> None:
        shown = ""
        while not done.wait(0.1 if spinner else 1):
            line = f"{time.monotonic() - started:4.0f} s  {latest.message}"
            if spinner:
                spinner.update(Text(line))
            elif latest.message != shown:
                shown = latest.message
                print(line, file=sys.stderr, flush=True)

    logger, thread = logging.getLogger("gridvitals"), Thread(target=show, daemon=True)
    logger.setLevel(logging.INFO)
    logger.addHandler(latest)
    with spinner or nullcontext():
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            logger.removeHandler(latest)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in columns:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(value)) for value in row))
    # A pipe has no width to fit, and folded cells would break `grep`.
    console = Console() if sys.stdout.isatty() else Console(width=10_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def printable(value: object) -> str:
    """A value as short text in which a user's data cannot command the terminal."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, datetime):
        return value.isoformat(sep=" ").replace("+00:00", "Z")
    return _CONTROL.sub(" ", str(value))
