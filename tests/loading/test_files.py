import gzip
import json
import zipfile
from contextlib import closing
from datetime import datetime
from functools import partial

import polars as pl
import pytest
import xlsxwriter

from tests.plant import utc
from warehouse.errors import UserError
from warehouse.loading.formats import limits, sheet, stream

PLAIN = (
    "asset_id,tag,ts,value\n0007,oil,2024-03-01 08:15,1250.5\n41_10_1,oil,2024-03-14 18:00,-3.75\n"
)
ROWS = [
    ("0007", "oil", utc("2024-03-01 08:15"), 1250.5),
    ("41_10_1", "oil", utc("2024-03-14 18:00"), -3.75),
]
READINGS = "SELECT asset_id, tag, ts, value FROM readings ORDER BY ALL"
SPELLINGS = {
    "tabs": PLAIN.replace(",", "\t"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "thousands": PLAIN.replace("1250.5", '"1,250.5"').replace("-3.75", "−3.75"),
    "title": "Oil report\n\nDate,2024-04-01\n" + PLAIN,
    "preamble": "# Exported, by someone\n#\n# " + PLAIN,
    "empty rows": PLAIN.replace("\n41", "\n\n,,,\n  \n41") + "\n\n",
    "header words": PLAIN.replace("asset_id,tag,ts", "\ufeffAsset ID, TagName ,Time Stamp"),
    "trailing delimiter": PLAIN.replace("5\n", "5,\n"),
    "spaces": PLAIN.replace("oil", '"oil"').replace(",", ", "),
    "old line ends": PLAIN.replace("\n", "\r").rstrip(),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_of_one_file_load_alike(bench, name):
    bench.write("readings.csv", SPELLINGS[name].encode()).load("readings")
    assert bench.query(READINGS) == ROWS
    assert bench.rejects() == []


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("utf-16", "Öl 65°C"),
        ("cp1252", "Temp: 65°C"),
        ("cp1252", "Pressão do óleo"),
        ("cp1251", "Высокая температура масла"),
        ("gbk", "齿轮箱油温过高"),
    ],
)
def test_encoding_is_found_even_if_only_the_last_line_shows_it(bench, encoding, message):
    filler = "".join(f"T{n},2024-01-01,Pitch fault\n" for n in range(3000))
    text = f"asset_id,ts,message\n{filler}A,2024-01-01,{message}\n"
    bench.write("alarms.csv", text.encode(encoding)).load("alarms")
    assert bench.column("SELECT message FROM alarms WHERE asset_id = 'A'") == [message]


def test_the_encoding_setting_overrides(bench):
    bench.write("x.csv", "asset_id,ts,message\nA,2024-01-01,łożysko\n".encode("cp1250"))
    bench.source("alarms", "data/x.csv", 'encoding = "cp1250"').load("alarms")
    assert bench.column("SELECT message FROM alarms") == ["łożysko"]


@pytest.mark.parametrize("chunk_bytes", [30, 10_000])
def test_rejects_have_their_true_lines(bench, monkeypatch, chunk_bytes):
    monkeypatch.setattr(sheet, "CHUNK_BYTES", chunk_bytes)
    bench.write(
        "repairs.csv",
        """
        Work orders
        asset_id,ts,action
        A,2024-01-01,"Two
        lines, and a ""quote"" too"
        B,soon,Oil

        C,2024-01-03,6" valve
        D,2024-01-04,"Never closed
        E,2024-01-05,"Seal"
        F,2024-01-06,Pump,extra
        G,2024-01-07,Fan
        Total,,7
        """,
    ).load("repairs")
    assert bench.column("SELECT action FROM repairs ORDER BY ts") == [
        'Two\nlines, and a "quote" too',
        '6" valve',
        "Seal",
        "Fan",
    ]
    assert bench.query("SELECT line, text, reason FROM load_rejects ORDER BY line") == [
        (5, "B,soon,Oil", "ts is not a time"),
        (8, 'D,2024-01-04,"Never closed', "a quote is not closed"),
        (10, "F,2024-01-06,Pump,extra", "it has 4 cells where the header has 3"),
        (12, "Total,,7", "a row of totals"),
    ]


@pytest.mark.parametrize(
    "rows", [["1", "2,3,4", "5,6"], ["1,2,", "3", "5,6"], ["3,4,5", "", "5,6,7,8", "5,6"]]
)
def test_a_long_row_does_not_hide_a_short_one(bench, rows):
    whole = [f"B,2024-02-0{day},7,8" for day in range(1, 9)]
    lines = [f"A,2024-01-0{day + 1},{row}" if row else "" for day, row in enumerate(rows)]
    bench.write("readings.csv", "\n".join(["asset,ts,a,b", *whole, *lines])).load("readings")
    values = bench.column("SELECT value FROM readings WHERE asset_id = 'A' ORDER BY ts, tag")
    assert values == ([1, 2, 5, 6] if rows[0] == "1,2," else [5, 6])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_is_cut_only_at_line_ends(tmp_path, monkeypatch, encoding, line_end):
    lines = ["油温,a", "", "b" * 9, "温" * 5, "c"]
    (tmp_path / "x").write_bytes(line_end.join(lines).encode(encoding))
    monkeypatch.setattr(stream, "_SAMPLE_BYTES", 2)
    for size in range(20):
        with closing(stream.Text(tmp_path / "x", encoding)) as text:
            blocks = [block.decode() for block in iter(partial(text.read, size), b"")]
        assert "".join(blocks) == "\n".join(lines) and text.lines_read == 4
        assert all(block.endswith("\n") for block in blocks[:-1])


def test_packed_parquet_and_json_lines(bench):
    frame = pl.DataFrame(ROWS, ["asset_id", "tag", "ts", "value"], orient="row")
    later = {"value": "12", "asset_id": 9, "tag": "oil", "ts": 1709280900000, "quality": "Good"}
    lines = frame.write_ndjson() + "{broken\n\n" + json.dumps(later)
    bench.write("gridvitals.toml", 'timezone = "UTC"')
    bench.write("readings_1.csv.gz", gzip.compress(PLAIN.encode()))
    bench.write("readings_2.parquet", frame).write("readings_3.jsonl", lines).load("readings")
    assert bench.query(READINGS) == [*ROWS, ("9", "oil", utc("2024-03-01 08:15"), 12)]
    assert bench.column("SELECT rows_repeated FROM load_files") == [0, 2, 2]
    assert bench.rejects() == [(3, "not a JSON object")]


def test_a_workbook_has_a_sheet_per_asset_and_a_cover(bench):
    with xlsxwriter.Workbook(
        bench.root / "log.xlsx", {"default_date_format": "dd/mm/yyyy"}
    ) as book:
        book.add_worksheet("Cover").write_row(0, 0, ["Monthly log"])
        book.add_worksheet("Empty")
        for name, value in (("T1", 1.234), ("T2", 1.5e-12)):
            page = book.add_worksheet(name)
            page.write_row(1, 1, ["Readings"])
            page.write_row(3, 1, ["Date", "Time", "oil"])
            page.write_row(4, 1, [datetime(2024, 2, 1), 0.25, value])
            page.write_row(5, 1, [datetime(2024, 2, 1), "07:00", "Bad Input"])
    bench.source("readings", "log.xlsx", 'layout = "wide"\nvalues = { asset_id = "{sheet}" }')
    assert bench.load("readings").query(READINGS) == [
        ("T1", "oil", utc("2024-02-01 06:00"), 1.234),
        ("T2", "oil", utc("2024-02-01 06:00"), 1.5e-12),
    ]
    assert bench.rejects() == [(6, "value is not a number")] * 2
    assert '"Cover"' in bench.notes()


def test_the_asset_comes_from_the_file_name_or_the_tag_name(bench):
    wide = "ts,oil\n2024-01-01,1\n"
    bench.write("data/readings/0007.csv", wide).write("scada/41_10_1_jan.csv", wide)
    bench.write("pi/wide.csv", "ts,B.oil,C.oil\n2024-01-01,1,2\n")
    bench.write("pi/long.csv", "tag,time,value\nD.oil,2024-01-01,3\nE.oil,2024-01-01,4\nx,2024,5\n")
    bench.write(
        "gridvitals.toml",
        """
        source = [
          {table = "readings", path = "scada/{asset_id}_*.csv", layout = "wide"},
          {table = "readings", path = "pi/w*", layout = "wide", tag_pattern = "{asset_id}.{tag}"},
          {table = "readings", path = "pi/l*", tag_pattern = "{asset_id}.{tag}"},
        ]
        """,
    ).load("readings")
    ids = bench.column("SELECT asset_id FROM readings WHERE tag = 'oil' ORDER BY asset_id")
    assert ids == ["0007", "41_10_1", "B", "C", "D", "E"]
    assert bench.rejects() == [(4, "the tag does not fit tag_pattern")]


def test_attributes_are_typed_by_all_their_rows(bench):
    rows = [f"{n};{n};00{n};13.01.2020;A;<Null>" for n in range(3000)]
    header = "Equipment;kv;serial;checked;line;Year built"
    bench.write("assets.csv", "\n".join([header, *rows, "x;0,4;41_10_1;-;7;1987", "Total;9;;;;"]))
    assert bench.load("assets").query(
        "SELECT kv, serial, checked, line, commissioned_on FROM assets WHERE asset_id IN ('7', 'x')"
    ) == [(7, "007", utc("2020-01-13"), "A", None), (0.4, "41_10_1", None, "7", utc("1987-01-01"))]
    assert bench.rejects() == [(3003, "a row of totals")]


@pytest.mark.parametrize(
    "where", ['{ kind = ["PM01", "pm03"] }', "\"Cost > 9 AND kind <> 'PM02'\""]
)
def test_where_words_and_ignore(bench, where):
    text = "Asset,Date,Job,Kind,Cost\nA,2024,Oil,PM01,10\nB,2024,Fan,PM02,20\nC,2024,Seal,PM04,9\n"
    settings = 'columns = { action = "job", is_planned = "Kind" }\nwords = { PM01 = 0 }\nwhere = '
    bench.write("orders.csv", text).source("repairs", "data/orders.csv", settings + where)
    assert bench.load("repairs").query("SELECT action, is_planned FROM repairs") == [("Oil", False)]
    assert bench.query("SELECT rows_skipped, unused_columns FROM load_files") == [(2, "Cost")]


def test_a_file_that_feeds_nothing_is_reported(bench):
    bench.write("scada.csv", PLAIN).write("~$readings.xlsx", "lock").load()
    assert bench.query("SELECT path, status FROM load_files") == [("data/scada.csv", "unused")]
    assert "data/scada.csv" in bench.notes()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("readings.csv", b"", "is empty"),
        ("readings.csv", bytes(range(256)) * 4, "readings.csv"),
        ("readings.csv.gz", gzip.compress(PLAIN.encode())[:-9], "cut short"),
        ("readings.csv", PLAIN.encode("utf-16") + b"\x00\xd8x", "is not utf-16"),
        ("readings.parquet", b"PAR1 half", "cut short"),
        ("readings.xlsx", b"PK half", "cut short"),
        ("readings.json", b"[1, 2]", "not JSON Lines"),
        ("readings.csv", PLAIN.replace("value", "valeu"), 'Did you mean "valeu"'),
        ("readings.csv", PLAIN.replace("2024-03", "March"), "2 of 2 rows.*not a time.*line 2"),
        ("readings.csv", PLAIN.replace("tag,ts,value", "x,ts,y"), "2 of 4 rows"),
        ("readings.csv", "asset,ts,a,a\nT,2024,1,2\n", 'two columns for the tag "a"'),
        ("readings.csv", PLAIN + "x" * (limits.MAX_LINE + 1), "line 4 is longer"),
        ("readings.csv", "asset,ts," + ",".join(map("t{}".format, range(5000))), "5,002 columns"),
        ("readings.csv", "asset,ts,a\n" + "".join(f"T,2024,{n}\n" for n in range(200)), "199 of"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_its_cause(bench, name, content, message):
    with pytest.raises(UserError, match=message):
        bench.write(name, content).load("readings")


def test_a_file_that_unpacks_too_far_is_refused(bench, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 1000)
    with pytest.raises(UserError, match="unpacked size"):
        bench.write("readings.csv.gz", gzip.compress(b"\n" * 1_000_000)).load("readings")
    with zipfile.ZipFile(bench.root / "data/alarms.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 1_000_000)
    with pytest.raises(UserError, match="unpacked size"):
        bench.load("alarms")


@pytest.mark.parametrize(
    ("path", "settings", "message"),
    [
        ("data/x.csv", 'columns = { asset = "asset_id" }', 'Did you mean "asset_id"'),
        ("data/x.csv", 'columns = { value = "valu" }', 'Did you mean "value"'),
        ("data/x.csv", 'ignore = ["assett_id"]', 'Did you mean "asset_id"'),
        ("data/x.csv", 'where = "tagg = 1"', 'Did you mean "tag"'),
        ("data/x.csv", 'where = "tag IN (SELECT 1)"', "only the columns of the file"),
        ("data/x.csv", 'encoding = "utf-99"', "unknown encoding"),
        ("data/xx.csv", "", 'no file "data/xx.csv". Did you mean "x.csv"'),
    ],
)
def test_a_wrong_setting_names_the_near_match(bench, path, settings, message):
    with pytest.raises(UserError, match=message):
        bench.write("x.csv", PLAIN).source("readings", path, settings).load("readings")
