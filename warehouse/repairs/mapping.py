"""The user's own labels for the wordings of work orders."""

from warehouse.build import Build
from warehouse.errors import UserError
from warehouse.settings.repairs import RepairSettings


def load_mapping(build: Build) -> None:
    """It is a setting rather than an export, so a row that is removed no longer applies."""
    path = build.settings.repairs.mapping
    file = build.folder.root / path
    if not file.is_file():
        if path != RepairSettings().mapping:
            raise UserError(f"repairs.mapping: there is no file {path}.")
        build.write("action_mapping", "FROM action_mapping LIMIT 0")
        return
    import pyarrow as pa

    from warehouse.repairs.sheets import read_rows

    rows = []
    for line, row in read_rows(file, path, ["text", "action"]):
        if not row["text"]:
            raise UserError(f"{path}: line {line}: the text is empty.")
        rows.append(row)
    schema = pa.schema([("text", pa.string()), ("action", pa.string())])
    given = build.to_sql(pa.Table.from_pylist(rows, schema))
    build.write("action_mapping", f"SELECT DISTINCT text, action FROM ({given})")
