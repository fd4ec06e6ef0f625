"""Which files of a folder feed which table. Light enough for a sensor to call."""

from glob import glob
from pathlib import Path

from warehouse.schema import inputs
from warehouse.settings import Settings
from warehouse.settings.source import Source
from warehouse.storage.folder import Folder


def feeds(folder: Folder, settings: Settings) -> list[tuple[Path, Source]]:
    found = [
        (folder.root / name, source)
        for source in settings.source
        for name in sorted(glob(source.path, root_dir=folder.root, recursive=True))  # noqa: PTH207
    ]
    claimed = {path for path, _ in found}
    for path in sorted(folder.data.rglob("*")):
        name = path.relative_to(folder.data).as_posix()
        tables = [table.name for table in inputs.TABLES if name.lower().startswith(table.name)]
        if path.is_file() and tables and path not in claimed:
            found.append((path, Source.model_validate({"table": tables[0], "path": name})))
    return found


def input_files(folder: Folder, settings: Settings) -> list[Path]:
    """Every file that a build would look at."""
    return sorted({path for path, _ in feeds(folder, settings)})
