from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gridvitals.commands import FolderArgument


def report(
    folder: FolderArgument,
    output: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Default: report.html in DIR.")
    ] = None,
    top: Annotated[int, Option(min=1, max=5000, help="How many assets to show.")] = 100,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace FILE even if it is not a report.")
    ] = False,
) -> None:
    """Write the worklist, its evidence and the fleet's state as one offline page."""
    from gridvitals.report.page import write_report

    print(f"Wrote {write_report(folder, output, top, overwrite=overwrite)}")
