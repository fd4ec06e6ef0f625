import csv
import shutil

import duckdb
import openpyxl
import polars as pl
import pytest

from gridvitals import UserError
from gridvitals import export as exporting
from gridvitals.export import export
from tests.plant import Plant, run_cli, utc

TEXTS = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@cmd",
    "a;=1+1",
    "{=1+1}",
    "<r><t>x</t></r></is><f>1+1</f><is><r><t>y</t></r>",
    "https://example.com",
    "0007",
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    plant = Plant(tmp_path_factory.mktemp("export") / "plant")
    ids = [f"A{n}" for n in range(len(TEXTS))]
    plant.write(
        "gridvitals.toml", '[[source]]\ntable = "assets"\npath = "exports/**/register*.csv"'
    )
    register = pl.DataFrame({"asset_id": ids, "site": TEXTS, "longitude": -8.5})
    plant.write("exports/register.csv", register)
    plant.write("readings.csv", "asset_id,tag,ts,value\nA0,t,2024-01-01T12:00:00+02:00,-1.5")
    plant.write(
        "sql/odd.sql",
        """SELECT site AS "=site", longitude, 'inf'::DOUBLE AS far, [1, 2] AS list,
                  e'\\t=1\\n=2' AS tabbed FROM assets ORDER BY asset_id""",
    )
    plant.build("odd", "readings")
    return plant


def test_the_database_needs_nothing_beside_it(built, tmp_path):
    copy = shutil.copytree(built.root, tmp_path / "copy")
    result = run_cli("export", copy, tmp_path / "all.duckdb")
    assert result.returncode == 0, result.stderr
    shutil.rmtree(copy)
    with duckdb.connect(tmp_path / "all.duckdb", read_only=True) as plain:
        assert plain.sql("SELECT ts, value FROM readings").fetchall() == [
            (utc("2024-01-01T10:00"), -1.5)
        ]
        assert plain.sql("SELECT count(*) FROM odd").fetchall() == [(len(TEXTS),)]
        assert plain.sql("FROM duckdb_views() WHERE NOT internal").fetchall() == []
        described = "SELECT comment FROM duckdb_columns() WHERE table_name = 'readings'"
        assert ("When it was measured.",) in plain.sql(described).fetchall()


def test_parquet_keeps_text_as_it_is(built, tmp_path):
    export(built.root, tmp_path / "odd.parquet", "odd")
    assert pl.read_parquet(tmp_path / "odd.parquet")["=site"].to_list() == TEXTS


def test_csv_text_cannot_become_a_formula(built, tmp_path):
    export(built.root, tmp_path / "odd.csv", "odd")
    header, *rows = csv.reader((tmp_path / "odd.csv").read_text("utf-8").splitlines(True))
    assert header[0] == "'=site"
    guarded = ["'=1+1", "'+SUM(A1)", "'-2+3", "'@cmd", "a;'=1+1"]
    assert [row[0] for row in rows] == guarded + TEXTS[5:]
    assert rows[0][1:] == ["-8.5", "inf", "[1, 2]", "'\t=1\n'=2"]


def test_excel_text_stays_text(built, tmp_path):
    export(built.root, tmp_path / "odd.xlsx", "odd")
    sheet = openpyxl.load_workbook(tmp_path / "odd.xlsx").active
    assert [cell.value for cell in sheet["A"]] == ["=site", *TEXTS]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}
    assert [cell.value for cell in sheet[2]][1:4] == [-8.5, "inf", "[1, 2]"]


def test_excel_times_are_utc(built, tmp_path):
    export(built.root, tmp_path / "readings.xlsx", "readings")
    cell = openpyxl.load_workbook(tmp_path / "readings.xlsx").active["C2"]
    assert (cell.value.hour, "UTC" in cell.number_format) == (10, True)


def test_too_many_rows_for_excel_leave_no_file(built, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "EXCEL_ROWS", len(TEXTS) - 1)
    with pytest.raises(UserError, match="9 rows do not fit"):
        export(built.root, tmp_path / "odd.xlsx", "odd")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "place",
    [
        "warehouse.duckdb",
        "data/readings.csv",
        "data/assets_copy.csv",
        "store/x.parquet",
        "feedback/x.csv",
        "exports/register.csv",
        "exports/register_2.csv",
        "sql/../data/readings.csv",
    ],
)
def test_the_plants_own_places_are_refused(built, place):
    with pytest.raises(UserError, match="inputs are kept"):
        export(built.root, built.root / place, "assets", overwrite=True)


def test_a_link_to_an_input_is_refused(built, tmp_path):
    (tmp_path / "link.csv").symlink_to(built.root / "data" / "readings.csv")
    with pytest.raises(UserError, match="inputs are kept"):
        export(built.root, tmp_path / "link.csv", "assets", overwrite=True)


def test_another_file_is_replaced_only_on_request(built, tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        export(built.root, output, "assets")
    assert output.read_text() == "mine"
    export(built.root, output, "assets", overwrite=True)
    assert output.read_text().startswith("asset_id,")


def test_a_misspelt_view_names_the_near_one(built, tmp_path):
    with pytest.raises(UserError, match='Did you mean "readings"'):
        export(built.root, tmp_path / "out.csv", "raedings")
