from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gridvitals


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="A new folder.")] = Path("demo"),
    size: Annotated[float, Option(min=0.01, max=100, help="Times as many assets.")] = 1,
    seed: Annotated[int, Option(min=0, help="Another seed gives another fleet.")] = 0,
) -> None:
    """Simulate a fleet, build it and show what needs attention."""
    from gridvitals.demo import fleet
    from gridvitals.status import show_status
    from gridvitals.terminal import progress

    with progress():
        fleet.write(folder, size, seed)
        gridvitals.build(folder)
    show_status(folder)
