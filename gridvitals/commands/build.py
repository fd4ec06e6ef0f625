from typing import Annotated

from typer import Option

import gridvitals
from gridvitals.commands import FolderArgument


def build(
    folder: FolderArgument,
    as_of: Annotated[str | None, Option(metavar="TS", help="Use no data after this time.")] = None,
    retrain: Annotated[bool, Option("--retrain", help="Renew models and learned limits.")] = False,
    select: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this asset and what it reads.")
    ] = None,
    recompute_from: Annotated[
        str | None, Option(metavar="TS", help="Also recompute the period from this time.")
    ] = None,
    recompute_to: Annotated[
        str | None, Option(metavar="TS", help="The end of that period, not included.")
    ] = None,
) -> None:
    """Load what is new, score it and publish the warehouse."""
    from gridvitals.status import show_status
    from gridvitals.terminal import progress

    with progress():
        updated = gridvitals.build(
            folder,
            as_of=as_of,
            retrain=retrain,
            select=select or (),
            recompute_from=recompute_from,
            recompute_to=recompute_to,
        )
    if updated:
        show_status(folder)
    else:
        print("Nothing new: the warehouse is up to date.")
