from typing import Annotated

from typer import Option

from gridvitals.commands import FolderArgument


def init(
    folder: FolderArgument,
    force: Annotated[
        bool, Option("--force", help="Replace gridvitals.toml, and keep the old one beside it.")
    ] = False,
) -> None:
    """Look at the exports in a folder and propose a gridvitals.toml for them."""
    from gridvitals.init import initialise

    initialise(folder, force)
