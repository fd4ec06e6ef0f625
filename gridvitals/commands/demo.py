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
    from gridvitals.demo.closing import show_results
    from gridvitals.report.page import write_report
    from gridvitals.terminal import progress

    with progress():
        fleet.write(folder, size, seed)
        gridvitals.build(folder)
        report = write_report(folder)
    show_results(folder, report)
