from enum import StrEnum
from typing import Annotated

from typer import Option

import gridvitals
from gridvitals.commands import FolderArgument


class Balancing(StrEnum):
    smote = "smote"
    weights = "weights"
    none = "none"


def compare(
    folder: FolderArgument,
    balancing: Annotated[
        list[Balancing] | None,
        Option(help="How to heed the rare class; may be repeated. By default the paper's smote."),
    ] = None,
    search: Annotated[
        bool, Option("--search", help="First search the size of the paper's forest: minutes.")
    ] = False,
    rows: Annotated[int, Option(min=1000, help="The most cases that a learner is given.")] = 20_000,
) -> None:
    """Backtest every defect-risk learner under both encodings, and store the tables."""
    from gridvitals.comparison import print_comparison, print_search
    from gridvitals.terminal import progress
    from warehouse.risk import comparison
    from warehouse.storage.folder import Folder

    balancings = [choice.value for choice in dict.fromkeys(balancing or [Balancing.smote])]
    with progress():
        comparison.compare(Folder(folder), balancings, rows, search)
    with gridvitals.connect(folder) as connection:
        if search:
            print_search(connection)
        print_comparison(connection)
