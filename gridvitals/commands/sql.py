from typing import Annotated, Literal

import typer

import gridvitals
from gridvitals.commands import FolderArgument


def sql(
    folder: FolderArgument,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A SELECT statement.")],
    format: Annotated[Literal["table", "csv", "json"], typer.Option()] = "table",
) -> None:
    """Run a query on the warehouse, live views included."""
    from gridvitals.results import print_query

    with gridvitals.connect(folder) as connection:
        print_query(connection, query, format)
