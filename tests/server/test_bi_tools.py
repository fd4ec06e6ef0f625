"""Tools that cannot run here, by the kinds of statement that their users' logs show."""

import pytest

from gridvitals.server.errors import READ_ONLY
from gridvitals.server.protocol.wire import counted, message
from tests.server.serving import RawClient, needs_postgres, sqlstate

pytestmark = needs_postgres


def test_npgsql_loads_its_types_in_one_batch(server):
    statements = [
        "SELECT version()",
        """/*** types ***/ SELECT ns.nspname, t.typname, t.oid,
           CASE WHEN p.proname = 'array_recv' THEN 'a' ELSE t.typtype END AS type, rngsubtype
           FROM pg_type AS t JOIN pg_namespace AS ns ON ns.oid = t.typnamespace
           JOIN pg_proc p ON p.oid = t.typreceive LEFT JOIN pg_range ON rngtypid = t.oid
           WHERE t.typname = 'timestamptz'""",
        "SELECT pg_type.oid, enumlabel FROM pg_enum JOIN pg_type ON pg_type.oid = enumtypid",
    ]
    batch = [
        part
        for statement in statements
        for part in (
            message(b"P", "", statement, counted("i", [])),
            message(b"B", "", "", counted("H", []), counted("H", []), counted("H", [0])),
            message(b"D", b"P", ""),
            message(b"E", "", bytes(4)),
        )
    ]
    with RawClient(server).log_in() as raw:
        answers = raw.exchange(*batch, message(b"S"))
    assert b"".join(kind for kind, _ in answers) == b"12TDC12TDC12TCZ"
    assert b"PostgreSQL " in answers[3][1] and b"1184" in answers[8][1]


def test_npgsql_resets_a_pooled_connection(client):
    client.execute("SET TIME ZONE 'Asia/Tokyo'")
    client.execute(
        """SET SESSION AUTHORIZATION DEFAULT; RESET ALL; CLOSE ALL; UNLISTEN *;
           SELECT pg_advisory_unlock_all(); DISCARD SEQUENCES; DISCARD TEMP"""
    )
    assert client.info.parameter_status("TimeZone") == "UTC"


def test_tableau_is_refused_temporary_tables_and_goes_on_with_subqueries(client):
    for probe in (
        'CREATE LOCAL TEMPORARY TABLE "#Tableau_1" ("COL" INTEGER) ON COMMIT PRESERVE ROWS',
        'SELECT * INTO TEMPORARY TABLE "#Tableau_2" FROM (SELECT 1 AS COL) AS CHECKTEMP LIMIT 1',
        'DROP TABLE "#Tableau_1"',
    ):
        assert sqlstate(client, probe) == READ_ONLY
    subquery = 'SELECT "SUBCOL" AS "COL" FROM (SELECT 1 AS "SUBCOL") "SUBQUERY" GROUP BY {}'
    assert client.execute(subquery.format(1)).fetchall() == [(1,)]
    assert sqlstate(client, subquery.format(2)).startswith("42")


ON_SEARCH_PATH = """quote_ident(table_schema) IN (
    SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
    FROM generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
                         array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS i,
         string_to_array(current_setting('search_path'), ',') s)"""
QUESTIONS = {
    "Power BI: encoding": (
        "select character_set_name from INFORMATION_SCHEMA.character_sets",
        ("UTF8",),
    ),
    "Power BI: tables": (
        """select TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE from INFORMATION_SCHEMA.tables
           where TABLE_SCHEMA not in ('information_schema', 'pg_catalog')""",
        ("live", "worklist", "VIEW"),
    ),
    "Power BI: columns": (
        """select COLUMN_NAME, ORDINAL_POSITION, IS_NULLABLE, DATA_TYPE
           from INFORMATION_SCHEMA.columns
           where TABLE_SCHEMA = 'public' and TABLE_NAME = 'readings'""",
        ("value", 4, "NO", "double precision"),
    ),
    "Power BI: keys": (
        """select ii.COLUMN_NAME, case when CONSTRAINT_TYPE = 'PRIMARY KEY' then 'Y' end
           from INFORMATION_SCHEMA.table_constraints i join INFORMATION_SCHEMA.key_column_usage ii
           on i.CONSTRAINT_NAME = ii.CONSTRAINT_NAME where i.TABLE_NAME = 'assets'""",
        ("asset_id", "Y"),
    ),
    "Power BI: preview": (
        """select "$Table"."asset_id" as "asset_id", "$Table"."Rated Power" as "Rated Power"
           from "public"."assets" "$Table" order by "$Table"."asset_id" limit 4096""",
        ("T1", 2.5),
    ),
    "Tableau: collation": ("show lc_collate", ("C",)),
    "Grafana: version": ("SELECT current_setting('server_version_num')::int/100 >= 1200", (True,)),
    "Grafana: TimescaleDB": (
        "SELECT count(extversion) FROM pg_extension WHERE extname = 'timescaledb'",
        (0,),
    ),
    "Grafana: tables": (
        f"SELECT quote_ident(table_name) FROM information_schema.tables WHERE {ON_SEARCH_PATH}",
        ("readings",),
    ),
    "Grafana: columns": (
        """SELECT quote_ident(column_name) AS "column" FROM information_schema.columns
           WHERE quote_ident(table_name) = (parse_ident('live.worklist'))[2]""",
        ("due_at",),
    ),
    "Grafana: values": ("SELECT DISTINCT quote_literal(site) FROM assets", ("'O''Brien_1'",)),
    "DBeaver: session": ("SELECT current_schema(),session_user", ("public", "gridvitals")),
    "DBeaver: schemas": (
        """SELECT n.nspname FROM pg_catalog.pg_namespace n LEFT JOIN pg_catalog.pg_description d
           ON d.objoid = n.oid AND d.classoid = 'pg_namespace'::regclass""",
        ("live",),
    ),
    "DBeaver: settings": (
        "SELECT setting FROM pg_catalog.pg_settings WHERE name = 'standard_conforming_strings'",
        ("on",),
    ),
    "DBeaver: tables": (
        """SELECT relname, pg_catalog.pg_get_partkeydef(c.oid),
           pg_catalog.pg_total_relation_size(c.oid) >= 0 FROM pg_catalog.pg_class c""",
        ("readings", None, True),
    ),
    "DBeaver: rows": ("SELECT x.asset_id FROM gridvitals.public.assets AS x", ("X9",)),
}


@pytest.mark.parametrize(("query", "row"), QUESTIONS.values(), ids=QUESTIONS)
def test_questions_on_connecting_and_browsing(client, query, row):
    assert row in client.execute(query, binary=True).fetchall()
