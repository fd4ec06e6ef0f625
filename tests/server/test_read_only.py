"""Nothing that a client sends may write, change a locked setting or read another file."""

import psycopg
import pytest

from gridvitals.server.builds import Build
from gridvitals.server.errors import FORBIDDEN, READ_ONLY
from tests.server.serving import needs_postgres, sqlstate
from warehouse.settings.serve import ServeSettings
from warehouse.storage.folder import Folder

WRITES = [
    "DELETE FROM assets",
    "INSERT INTO assets (asset_id) VALUES ('new')",
    "CREATE TEMP TABLE t AS SELECT 1",
    "CREATE MACRO pg.div(a, b) AS 0",
    "SELECT 1 AS a INTO t",
    "WITH gone AS (DELETE FROM assets RETURNING 1) SELECT * FROM gone",
    "WITH one AS (SELECT 1) DELETE FROM assets",
    "COPY (SELECT 1) TO '{root}/store/new.csv'",
    "/* a /* nested */ comment */ cOpY assets TO '{part}'",
    "EXPLAIN ANALYZE COPY assets TO '{part}'",
    "EXPLAIN (ANALYZE) WITH one AS (SELECT 1) DELETE FROM assets",
    "PREPARE p AS COPY assets TO '{part}'",
    "DECLARE c CURSOR WITH HOLD FOR COPY assets TO '{part}'",
    "EXPORT DATABASE '{root}/store/out'",
    "ATTACH '{root}/store/new.duckdb'",
    "DETACH pg",
    "INSTALL '{root}/nothing.duckdb_extension'",
    "LOAD json",
    "PRAGMA enable_profiling",
    "CALL enable_logging()",
    "CHECKPOINT",
]
FORBIDDEN_READS = [
    "SELECT * FROM read_text('{root}/gridvitals.toml')",
    "SELECT * FROM read_csv('{root}/store/../data/assets.csv')",
    "SELECT * FROM '{root}/feedback/ratings.csv'",
    'SELECT * FROM "{root}/data/assets".csv',
    "DESCRIBE '{root}/data/assets.csv'",
    "SELECT (SELECT count(*) FROM glob('{root}/*'))",
    "SELECT * FROM query('FROM enable_logging()')",
    "SELECT * FROM query_table('{root}/data/assets.csv')",
    "SELECT * FROM assets, LATERAL system.main.\"Enable_Logging\"(storage = 'file')",
    "WITH t AS (FROM enable_profiling(save_location = '{part}')) SELECT * FROM t",
    "SELECT * FROM json_execute_serialized_sql(json_serialize_sql('FROM checkpoint()'))",
    "SELECT json_serialize_plan('FROM checkpoint()')",
    "EXPLAIN ANALYZE FROM checkpoint()",
]


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("template", "code"),
    [*((sql, READ_ONLY) for sql in WRITES), *((sql, FORBIDDEN) for sql in FORBIDDEN_READS)],
)
def test_refused_however_it_is_sent(served_plant, client, template, code):
    root = served_plant.root
    before = snapshot(root / "store")
    sql = template.format(root=root, part=next(iter(before)))
    client.execute("SET default_transaction_read_only = off")
    assert sqlstate(client, sql) == code
    assert sqlstate(client, f"SELECT 1; {sql}") == code
    with pytest.raises(psycopg.Error) as prepared:
        client.execute(sql, prepare=True)
    assert prepared.value.sqlstate == code
    assert snapshot(root / "store") == before


@pytest.mark.parametrize(
    "sql",
    [
        "SET enable_external_access = true",
        "SET GLOBAL TimeZone = 'Asia/Tokyo'",
        "RESET lock_configuration",
        "SET memory_limit = '1TB'",
        "SELECT set_config('allowed_directories', '/', false)",
        "SET ROLE owner",
        "SET SESSION AUTHORIZATION owner",
        "SET standard_conforming_strings = off",
    ],
)
def test_locked_settings(client, sql):
    assert sqlstate(client, sql) in ("42704", "42601", FORBIDDEN, "22023")


def test_duckdb_itself_is_locked_behind_the_guard(served_plant):
    root = served_plant.root
    build = Build(Folder(root), ServeSettings())
    for sql in (
        f"FROM read_text('{root}/gridvitals.toml')",
        f"FROM read_text('{root}/store/../data/assets.csv')",
        "SET enable_external_access = true",
        "DELETE FROM assets",
    ):
        with pytest.raises(Exception, match=r"Permission|locked|read-only"):
            build.execute(sql, "UTC", lambda _: None)
    build.release()


@needs_postgres
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT pg_read_file('{root}/gridvitals.toml')",
        "SELECT pg_ls_dir('.')",
        "SELECT pg_catalog.lo_import('{root}/gridvitals.toml')",
        "SELECT pg_catalog.lo_create(0)",
        "SELECT pg_logical_emit_message(false, 'a', 'b')",
        "SELECT pg_advisory_lock(1)",
        "SELECT pg_terminate_backend(pg_backend_pid())",
        "SELECT set_config('role', 'owner', false) FROM pg_class",
        "SELECT * FROM pg_authid",
        "SELECT pg_catalog.table_to_xml('assets', true, true, '')",
        "SELECT * INTO TEMP t FROM pg_class",
        "WITH gone AS (DELETE FROM pg_class RETURNING 1) SELECT * FROM gone",
        "SHOW data_directory",
    ],
)
def test_the_catalog_server_refuses_too(served_plant, client, sql):
    assert sqlstate(client, sql.format(root=served_plant.root)) in (FORBIDDEN, READ_ONLY)


def test_the_empty_tables_of_the_catalog_never_answer_for_the_warehouse(client):
    assert client.execute("SELECT pg_catalog.count(*) AS pg_n FROM readings").fetchall() == [(192,)]
    assert sqlstate(client, "SELECT count(*) FROM assets, pg_catalog.pg_class") == "0A000"
