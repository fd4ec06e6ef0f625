"""Writing a file for the user: whole or not at all, and never over the plant's own files."""

from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from glob import escape
from os.path import normpath
from pathlib import Path
from tempfile import TemporaryDirectory

from warehouse.errors import UserError
from warehouse.loading.files import input_files
from warehouse.settings import read_settings
from warehouse.storage.folder import Folder


@contextmanager
def writing(folder: Folder, output: Path, *, overwrite: bool) -> Iterator[Path]:
    """A path to write to, which becomes `output` if the block succeeds."""
    target = output.expanduser().resolve()
    if _belongs_to_plant(folder, target):
        raise UserError(
            f"{output} is where a warehouse or its inputs are kept. Name another place."
        )
    if not target.parent.is_dir():
        raise UserError(f"There is no folder {target.parent}.")
    if target.exists() and not overwrite:
        raise UserError(f"{output} exists. Name another file, or add --overwrite.")
    with TemporaryDirectory(prefix=".gridvitals-", dir=target.parent) as scratch:
        draft = Path(scratch) / "draft"
        yield draft
        draft.replace(target)


def _belongs_to_plant(folder: Folder, target: Path) -> bool:
    settings = read_settings(folder.settings)
    kept = (folder.data, folder.feedback, folder.store, folder.state)
    # A new file that a source's pattern matches would be loaded by the next build.
    patterns = [
        normpath(Path(escape(str(folder.root))) / source.path.replace("**/", "*"))
        for source in settings.source
    ]
    return (
        target.name.casefold() == folder.warehouse.name
        or any(target.is_relative_to(place.resolve()) for place in kept)
        or any(fnmatch(str(target), pattern) for pattern in patterns)
        or (target.exists() and any(map(target.samefile, input_files(folder, settings))))
    )
