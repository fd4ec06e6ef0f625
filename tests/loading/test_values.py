import pytest
import xlsxwriter

from warehouse.errors import UserError
from warehouse.loading.formats import sheet

VALUES = "SELECT value FROM readings ORDER BY tag, ts"


def long(values, flags=None, header="asset_id,tag,ts,value,quality", delimiter=","):
    rows = [
        ["A", "t", f"2024-01-01 00:{n:02}", str(value), str(flags[n]) if flags else ""]
        for n, value in enumerate(values)
    ]
    return "".join(delimiter.join(row) + "\n" for row in [header.split(","), *rows])


def test_text_states_never_become_numbers(bench):
    states = ["Bad Input", "I/O Timeout", "approx 5", "NaN", "inf", "1_000", "0x1F", "Off", ""]
    bench.write("readings.csv", long([61.5, " 62 ", "1e2", "(4)", *states])).load("readings")
    assert bench.column(VALUES) == [61.5, 62, 100, -4]
    assert [line for line, _ in bench.rejects()] == list(range(6, 15))


def test_a_wide_file_accounts_for_every_cell(bench):
    bench.write(
        "readings.csv",
        """
        Turbine,Timestamp,oil,pump,flow,flow Quality
        ,,°C,,m3/h,
        A,2024-01-01 00:00,61.5,ON,1,Good
        A,2024-01-01 00:10,Off,off,2,Bad
        A,2024-01-01 00:20,,Comm Fail,3,192
        A,2024-01-01 00:20,63, ,4,192
        """,
    ).load("readings")
    assert bench.query(
        "SELECT tag, list(value ORDER BY ts) FROM readings GROUP BY 1 ORDER BY 1"
    ) == [
        ("flow", [1, 4]),
        ("oil", [61.5, 63]),
        ("pump", [1, 0]),
    ]
    assert bench.query(
        "SELECT line, column_name, reason, row_count FROM load_rejects ORDER BY ALL"
    ) == [
        (2, None, "asset_id is empty", 3),
        (4, "flow", "bad quality", 1),
        (4, "oil", "value is not a number", 1),
        (5, "pump", "value is not a number", 1),
        (5, None, "conflicting duplicate: replaced by line 6", 1),
    ]
    assert bench.query("SELECT rows_read, rows_skipped FROM load_files") == [(15, 2)]


def test_off_is_no_zero_in_a_tag_that_has_numbers_later_or_earlier(bench, monkeypatch):
    monkeypatch.setattr(sheet, "CHUNK_BYTES", 10)
    bench.write("readings_1.csv", long(["Off", "Off", 61.5])).load("readings")
    bench.write("readings_2.csv", long(["Off"])).load("readings")
    assert bench.column(VALUES) == [61.5]


@pytest.mark.parametrize(
    ("header", "flags", "kept"),
    [
        ("asset_id,tag,ts,value,quality", [192, 0, 0, 64, 216], [0, 4]),
        ("asset_id,tag,ts,value,Quality", [0, 1, 0, 16, 0], [0, 2, 4]),
        ("Asset,TagName,DateTime,Value,Quality", [0, 0, 1, 1, 1], [0, 1]),
        ("Asset,TagName,DateTime,Value,Quality", [0, 0, 0, 0, 192], [4]),
        ("Asset,tagid,t_stamp,floatvalue,dataintegrity", [0, 0, 0, 0, 0], []),
        ("Asset,Name Tag,Timestamp,Value,Good".replace("Name ", ""), [1, 0, 0, "True", 0], [0, 3]),
        ("asset_id,tag,ts,value,quality", ["Good", "Bad_Stale", "", "Uncertain", "?!"], [0, 2]),
    ],
)
def test_quality_flags(bench, header, flags, kept):
    bench.write("readings.csv", long(range(5), flags, header)).load("readings")
    assert bench.column(VALUES) == kept


@pytest.mark.parametrize("flags", [[0, 0, 0], [1, 1, 0]])
def test_flags_that_could_mean_either_name_the_setting(bench, flags):
    with pytest.raises(UserError, match="good_quality"):
        bench.write("readings.csv", long(range(3), flags)).load("readings")
    bench.source("readings", "data/readings.csv", "good_quality = [0]\nmissing = [1.0]")
    assert bench.load("readings").column(VALUES)[-1] == 2


@pytest.mark.parametrize(
    ("delimiter", "cells", "values"),
    [
        ("\t", ["1.234", "7", "12,5"], [1234, 7, 12.5]),
        ("\t", ["1,234", "7", "12.5"], [1234, 7, 12.5]),
        (";", ["1.234", "7", "0.125"], [1.234, 7, 0.125]),
        (";", ["1,234", "7", "1 234"], [1.234, 7, 1234]),
        (",", ["1.234", "7", "8"], [1.234, 7, 8]),
    ],
)
def test_the_decimal_mark_comes_from_the_whole_file(bench, monkeypatch, delimiter, cells, values):
    monkeypatch.setattr(sheet, "CHUNK_BYTES", 10)
    bench.write("readings.csv", long(cells, delimiter=delimiter)).load("readings")
    assert bench.column(VALUES) == values


def test_a_decimal_comma_among_commas_does_not_lose_its_decimals(bench):
    rows = "A,t,2024-01-01,1,5\nA,t,2024-01-02,2,5\nA,t,2024-01-03,4\n"
    with pytest.raises(UserError, match="5 cells where the header has 4, as on line 2"):
        bench.write("readings.csv", "asset_id,tag,ts,value\n" + rows).load("readings")


def test_a_workbooks_own_numbers_do_not_tell_how_its_texts_were_typed(bench):
    with xlsxwriter.Workbook(bench.root / "x.xlsx") as book:
        page = book.add_worksheet()
        for at, row in enumerate([["asset", "ts", "a", "b"], ["A", "2024-01-01", 1.5, "1,234"]]):
            page.write_row(at, 0, row)
    with pytest.raises(UserError, match=r'"1,234".*decimal'):
        bench.source("readings", "x.xlsx", 'layout = "wide"').load("readings")


def test_a_file_of_nearly_only_bad_quality_stops_the_build_but_an_empty_one_does_not(bench):
    bench.write("readings_1.csv", long(["NaN", "", "-"] * 5)).load("readings")
    with pytest.raises(UserError, match=r"10 of 11 rows.*bad quality"):
        bench.write("readings_2.csv", long(range(11), [192] + [0] * 10)).load("readings")


def test_an_end_long_before_the_start_is_no_end(bench):
    text = "asset_id,ts,ended_at\nA,2024-03-05 08:00,1900-01-01\nB,2024-03-05 08:00,2024-03-05\n"
    assert bench.write("defects.csv", text).load().column("SELECT day(ended_at) FROM defects") == [
        None,
        5,
    ]
    assert bench.rejects() == [(2, "ended_at is before ts")]


def test_an_undecidable_mark_names_the_setting(bench):
    with pytest.raises(UserError, match=r'line 2: "1\.234".*decimal'):
        bench.write("readings.csv", long(["1.234", "987"], delimiter=";")).load("readings")
    bench.source("readings", "data/readings.csv", 'decimal = ","')
    assert bench.load("readings").column(VALUES) == [1234, 987]


def test_an_unreadable_optional_cell_is_listed_and_its_row_kept(bench):
    bench.write("tags.csv", "tag,limit_high,role\noil,8o,Context\nfan,n/a,load\n").load("tags")
    rows = bench.query("SELECT tag, limit_high, role FROM tags")
    assert rows == [("fan", None, None), ("oil", None, "context")]
    assert bench.query("SELECT line, text, row_count FROM load_rejects ORDER BY line") == [
        (2, "8o", 0),
        (3, "load", 0),
    ]
