"""Telling the user what became of the files."""

import re
from pathlib import Path

from warehouse.build import Build
from warehouse.errors import UserError, suggestion
from warehouse.loading.files import feeds_of, path_pattern
from warehouse.loading.load import listing_of, some
from warehouse.loading.plan import ASSET_IN_NAME
from warehouse.loading.spellings import loose, recent_tags
from warehouse.quoting import identifier, literal
from warehouse.schema import inputs
from warehouse.schema.loading import FILES, REJECTS, SHADOWS
from warehouse.schema.table import Table


def load_files(build: Build) -> None:
    _check_idle_sources(build)
    _check_zones(build)
    write_load_files(build)
    if strays := sorted(listing_of(build).strays):
        build.note(
            f"Not loaded: {some(strays)}. Start a file's name with its table's, give it a "
            "[[source]], or run `gridvitals init`. CSV, Excel, Parquet and JSON Lines are read."
        )
    _check_tag_spellings(build)
    sheets = _names(build, "path || ' (sheet \"' || sheet || '\")'", "status = 'unused'")
    if sheets:
        build.note(f"Not loaded, as they lack the columns of their table: {some(sheets)}.")
    if named := _names(build, "path", f"contains(read_as, {literal(ASSET_IN_NAME)})"):
        build.note(f"With no asset_id column, the file's name is the asset: {some(named)}.")


def write_load_files(build: Build) -> None:
    strays = ", ".join(map(literal, listing_of(build).strays))
    build.write(
        "load_files",
        f"""FROM (
                SELECT * REPLACE (rows_rejected + rows_replaced AS rows_rejected) FROM {FILES.name}
                UNION ALL BY NAME
                SELECT unnest([{strays}]::VARCHAR[]) AS path, 'unused' AS status
            ) ORDER BY file_id, path""",
    )


def load_rejects(build: Build) -> None:
    replaced = [
        f"""SELECT shadow.file_id, line, 1 AS row_count,
                concat_ws(', ', {", ".join(_shown(table))}) AS text,
                'conflicting duplicate: replaced by line ' || by_line
                    || if(by_file_id = shadow.file_id, '', ' of ' || later.path) AS reason
            FROM {SHADOWS[table.name].name} AS shadow
            JOIN {FILES.name} AS later ON later.file_id = by_file_id"""
        for table in inputs.TABLES
    ]
    rejects = " UNION ALL BY NAME ".join(
        [f"SELECT * EXCLUDE (loaded_at) FROM {REJECTS.name}", *replaced]
    )
    build.define("load_rejects", f"FROM ({rejects}) JOIN {FILES.name} USING (file_id)")
    counted = build.query(
        """SELECT table_name, count(*), mode(split_part(reason, ':', 1) ORDER BY reason)
            FROM load_rejects GROUP BY table_name"""
    )
    for table, count, reason in counted:
        build.note(f"{count:,} rows or cells of {table} were not taken. Most often: {reason}.")


def unregistered_assets(build: Build) -> None:
    events = " UNION ALL ".join(
        f"""SELECT asset_id, '{name}' AS table_name, count(*) AS row_count FROM {name}
            WHERE ts <= build_as_of() GROUP BY asset_id"""
        for name in ("alarms", "repairs", "defects")
    )
    build.write(
        "unregistered_assets",
        f"FROM ({events}) ANTI JOIN assets USING (asset_id) WHERE EXISTS (FROM assets)",
    )
    found = build.query("SELECT DISTINCT asset_id FROM unregistered_assets ORDER BY asset_id")
    if found:
        ids = some([asset_id for (asset_id,) in found])
        build.note(f"Events name assets that are not in the register: {ids}. They are kept.")


def _shown(table: Table) -> list[str]:
    """Times are shown in UTC, whatever the reader's zone."""
    return [
        f"make_timestamp(epoch_us({c.name})) || 'Z'"
        if c.type == "TIMESTAMPTZ"
        else identifier(c.name)
        for c in table.visible
    ]


def _check_idle_sources(build: Build) -> None:
    """A source with no files is a misspelling, unless its files are gone or may yet come."""
    idle = listing_of(build).idle
    find = feeds_of(build.folder, build.settings)
    paths = _names(build, "path", "true") if idle else []
    for source in idle:
        if any(feed.source is source for path in paths for feed in find(path)):
            continue
        pattern = path_pattern(build.folder, source)
        fixed, *open_part = re.split(r"[*?\[{]", pattern, maxsplit=1)
        directory = build.folder.root / fixed.rpartition("/")[0]
        if open_part and directory.is_dir():
            build.note(f'No file matches "{source.path}" yet.')
            continue
        beside = [file.name for file in directory.glob("*")]
        near = suggestion(Path(pattern).name, beside)
        raise UserError(f'{build.folder.settings}: there is no file "{source.path}".{near}')


def _check_tag_spellings(build: Build) -> None:
    described = {tag for (tag,) in build.query("SELECT DISTINCT tag FROM tags")}
    measured = recent_tags(build) if described else set()
    meant = {loose(tag): tag for tag in sorted(measured - described)}
    misspelt = [tag for tag in sorted(described - measured) if loose(tag) in meant]
    if misspelt:
        pairs = some([f'"{tag}" for "{meant[loose(tag)]}"' for tag in misspelt])
        build.note(f"Some rows of tags are not used, as they spell a tag otherwise: {pairs}.")


def _check_zones(build: Build) -> None:
    if build.settings.timezone is not None:
        return
    local = _names(build, "path", "contains(read_as, 'local times')")
    find = feeds_of(build.folder, build.settings)
    local = [path for path in local if any(not feed.source.timezone for feed in find(path))]
    if local and (offset := _names(build, "path", "contains(read_as, 'times with offsets')")):
        raise UserError(
            f"{offset[0]} has times with an offset from UTC, and {local[0]} has times without. "
            'Say which zone those are in: put timezone = "Europe/Lisbon", or "UTC", at the top of '
            f"{build.folder.settings}."
        )
    if local:
        build.note("Times without an offset were taken as UTC. If they are local, set timezone.")


def _names(build: Build, name: str, condition: str) -> list[str]:
    found = build.query(
        f"""SELECT DISTINCT {name} AS name FROM {FILES.name}
            WHERE status <> 'forgotten' AND {condition} ORDER BY name"""
    )
    return [name for (name,) in found]
