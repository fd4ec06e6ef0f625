"""One module per command. `--help` imports them all, so each imports its work when it runs."""

from pathlib import Path
from typing import Annotated

import typer

FolderArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The plant's folder.")]
