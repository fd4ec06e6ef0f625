"""Loading one input table from the files that feed it."""

from pathlib import Path

from warehouse.build import Build
from warehouse.loading.files import feeds
from warehouse.quoting import identifier, literal
from warehouse.schema import TABLES
from warehouse.settings.source import Source
from warehouse.storage.scope import EVERYTHING


def load(build: Build, name: str) -> None:
    table = TABLES[name]
    files = [(p, s) for p, s in feeds(build.folder, build.settings) if s.table == name]
    state = [(str(p), f"{p.stat().st_mtime_ns} {s} {build.settings.timezone}") for p, s in files]
    known = f"FROM load_files WHERE table_name = {literal(name)}"
    if set(state) <= set(build.query(f"SELECT path, digest {known}")):
        return
    build.query(f"DELETE {known}")
    for path, digest in state:
        build.query("INSERT INTO load_files VALUES (?, ?, ?)", [path, name, digest])
    parts = [
        f"(SELECT *, {i} AS _file FROM ({_rows(build, *file)}))" for i, file in enumerate(files)
    ]
    required = " AND ".join(f"{c.name} IS NOT NULL" for c in table.columns if c.is_required)
    rows = f"""SELECT * EXCLUDE (_file, _line) FROM ({" UNION ALL BY NAME ".join(parts)})
               WHERE {required} QUALIFY row_number() OVER (
                   PARTITION BY {", ".join(table.key)} ORDER BY _file DESC, _line DESC) = 1"""
    build.log.record("load_files")
    if table.is_series:
        build.store.replace(name, EVERYTHING, rows)
    else:
        build.write(name, rows)


def _rows(build: Build, path: Path, source: Source) -> str:
    table = TABLES[source.table]
    text = "" if table.is_open else ", all_varchar = true"
    scan = f"read_csv({literal(str(path))}, header = true, sample_size = -1{text})"
    if path.suffix == ".parquet":
        scan = f"read_parquet({literal(str(path))})"
    elif path.suffix == ".xlsx":
        import fastexcel

        scan = f"sheet_{abs(hash(path))}"
        sheet = fastexcel.read_excel(path).load_sheet(source.sheet or 0, dtypes="string")
        build.connection.register(scan, sheet.to_arrow())
    present = build.connection.sql(f"FROM {scan}").columns
    mapped = {c.name: c.name for c in table.columns if c.name in present}
    mapped |= {name: str(column) for name, column in source.columns.items()}
    cells = {name: identifier(column) for name, column in mapped.items()}
    cells |= {name: literal(str(value)) for name, value in source.values.items()}
    further = [identifier(c) for c in present if c not in {*mapped.values(), *source.ignore}]
    if source.layout == "wide" or (table.name == "readings" and "tag" not in cells):
        cells["tag"] = f"unnest([{', '.join(literal(c[1:-1]) for c in further)}])"
        cells["value"] = f"unnest([{', '.join(f'try_cast({c} AS DOUBLE)' for c in further)}])"
    selected = further if table.is_open else []
    for column in table.columns:
        cell = cells.get(column.name, "NULL")
        typed = f"try_cast({cell} AS {column.type})"
        if column.type == "TIMESTAMPTZ":
            zone = literal(build.settings.timezone or "UTC")
            text = rf"regexp_replace({cell}::VARCHAR, '^(\d\d\d\d)$', '\1-01-01')"
            typed = rf"""if(regexp_matches({text}, ':\d\d(\.\d+)? ?(Z|[+-]\d\d)'), {typed},
                            timezone({zone}, try_cast({text} AS TIMESTAMP)))"""
        selected.append(f"{typed} AS {column.name}")
    where = source.where
    if isinstance(where, dict):
        terms = [f"{identifier(c)} = {literal(str(v))}" for c, v in where.items()]
        where = " AND ".join(["true", *terms])
    return f"SELECT {', '.join(selected)}, row_number() OVER () AS _line FROM {scan} WHERE {where}"
