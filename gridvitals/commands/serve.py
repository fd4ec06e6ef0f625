from typing import Annotated

import typer

from gridvitals.commands import FolderArgument


def serve(
    folder: FolderArgument,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 5433.")] = None,
    host: Annotated[
        str | None, typer.Option(help="Default: 127.0.0.1. Another address needs TLS.")
    ] = None,
) -> None:
    """Serve the warehouse to BI tools, as a read-only PostgreSQL.

    The user is gridvitals. The password is GRIDVITALS_PASSWORD, or else is generated and shown.
    """
    from gridvitals.server.launch import run

    run(folder, host=host, port=port)
