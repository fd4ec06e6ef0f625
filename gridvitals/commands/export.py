from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gridvitals.commands import FolderArgument


def export(
    folder: FolderArgument,
    output: Annotated[
        Path, Argument(metavar="FILE", help="Ends in .duckdb, .parquet, .csv or .xlsx.")
    ],
    view: Annotated[
        str | None,
        Option(metavar="NAME", help="A table or view. Default: all for .duckdb, else worklist."),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace FILE if it exists.")] = False,
) -> None:
    """Write the whole warehouse, or one view, to a file that needs nothing beside it."""
    from gridvitals import export as exporting
    from gridvitals.terminal import progress

    with progress():
        exporting.export(folder, output, view, overwrite=overwrite)
    print(f"Wrote {output}")
