from typing import Annotated

from typer import Option

import gridvitals
from gridvitals.commands import FolderArgument


def models(
    folder: FolderArgument,
    pin: Annotated[
        list[str] | None, Option(metavar="VERSION", help="Serve this version from now on.")
    ] = None,
    rollback: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Pin the version before the serving one.")
    ] = None,
    unpin: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Serve the newest accepted version again.")
    ] = None,
) -> None:
    """List the model versions, or choose the one that serves."""
    from gridvitals.results import print_query
    from gridvitals.terminal import progress

    if pin or rollback or unpin:
        from assets.config import BuildConfig
        from assets.instance import materialize
        from warehouse.storage.folder import Folder

        config = BuildConfig(pin=pin or [], rollback=rollback or [], unpin=unpin or [])
        with progress():
            materialize(Folder(folder), config)
    with gridvitals.connect(folder) as connection:
        print_query(
            connection,
            """SELECT model, model_version, if(is_pinned, status || ', pinned', status) AS status,
                      algorithm, data_end, coalesce(verdict, note) AS note
               FROM models ORDER BY model, trained_at DESC""",
            "table",
        )
