from typing import Annotated

from typer import Argument, Option

import gridvitals
from gridvitals.commands import FolderArgument


def forget(
    folder: FolderArgument,
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Paths or patterns, as in load_files.")
    ],
    all_versions: Annotated[
        bool, Option("--all-versions", help="Also the versions that the file overwrote.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Load a forgotten file again.")] = False,
) -> None:
    """Remove a wrongly loaded file's rows, restore those that it replaced, and build."""
    from gridvitals.terminal import printable, progress
    from warehouse.build import Request
    from warehouse.drafting import drafting
    from warehouse.loading import forget as work
    from warehouse.storage.folder import Folder

    said = []
    with drafting(Folder(folder), Request()) as build:
        for name in dict.fromkeys(files):
            said += work.undo(build, name) if undo else work.forget(build, name, all_versions)
    print("\n".join(map(printable, said)))
    with progress():
        gridvitals.build(folder)
