"""Taking a wrongly loaded file out of the warehouse."""

import os
import re
from collections import defaultdict
from pathlib import Path

from warehouse.build import Build
from warehouse.errors import UserError, suggestion
from warehouse.loading import records, report
from warehouse.loading.ledger import Ledger
from warehouse.loading.patterns import to_regex
from warehouse.loading.plan import newest_version
from warehouse.loading.records import Record
from warehouse.loading.update import take_out
from warehouse.schema import inputs
from warehouse.schema.loading import FILES


def forget(build: Build, name: str, all_versions: bool = False) -> list[str]:
    """Remove the rows of the named files' newest versions, and say what was done."""
    said = []
    for table, by_path in _find(build, name, forgotten=False).items():
        file_ids = []
        for path, history in by_path.items():
            gone = history if all_versions else newest_version(history)
            file_ids += [record.file_id for record in gone]
            meant = records.among(record.file_id for record in gone)
            rows = build.value(f"SELECT sum(rows_loaded) FROM {FILES.name} WHERE {meant}")
            said.append(f"Forgot {path}, which had {rows:,} rows in {table}.")
            if len(gone) < len(history):
                said[-1] += " Its earlier versions stay; --all-versions removes them too."
        ledger = Ledger(build, table)
        take_out(build, ledger, file_ids)
        records.update(build, file_ids, status="forgotten", **dict.fromkeys(records.COUNTS, 0))
        ledger.publish()
    report.write_load_files(build)
    return said


def undo(build: Build, name: str) -> list[str]:
    """Let the next build load the named files again."""
    paths: set[str] = set()
    for by_path in _find(build, name, forgotten=True).values():
        records.delete(build, (r.file_id for history in by_path.values() for r in history))
        paths |= by_path.keys()
    return [f"{path} is no longer left out." for path in sorted(paths)]


def _find(build: Build, name: str, forgotten: bool) -> dict[str, dict[str, list[Record]]]:
    """By table and path, the records that a path, a pattern or a bare file name means."""
    known = [
        (table.name, record)
        for table in inputs.TABLES
        for record in records.read(build, table.name)
        if (record.status == "forgotten") == forgotten
    ]
    paths = {record.path for _, record in known}
    name, whole = name.replace("\\", "/"), Path(name).resolve()
    spellings = [name, whole.as_posix()]
    if whole.anchor == build.folder.root.anchor:
        spellings.append(Path(os.path.relpath(whole, build.folder.root)).as_posix())
    meant = next(({spelling} for spelling in spellings if spelling in paths), None)
    meant = meant or {p for p in paths if any(re.match(to_regex(s), p) for s in spellings)}
    if not meant:
        meant = {path for path in paths if path.endswith(f"/{name}")}
        if len(meant) > 1:
            raise UserError(f'"{name}" could be any of {", ".join(sorted(meant)[:5])}.')
    if not meant:
        state = "forgotten" if forgotten else "loaded"
        raise UserError(f'No {state} file is called "{name}".{suggestion(name, paths)}')
    found: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for table, record in known:
        if record.path in meant:
            found[table][record.path].append(record)
    return found
