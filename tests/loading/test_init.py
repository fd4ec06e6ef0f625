"""`init` proposes settings, and the files then load as a person would read them."""

import tomllib

import pytest
import xlsxwriter

from gridvitals.init import initialise
from tests.plant import run_cli, utc

READINGS = "SELECT asset_id, tag, ts, value FROM readings ORDER BY ALL"
SERIES = "SELECT DISTINCT asset_id, tag FROM readings ORDER BY ALL"
AT = utc("2024-03-14 08:00")


def initialised(bench, files):
    for path, content in files.items():
        bench.write(f"./{path}", content)
    initialise(bench.root, force=False)
    return bench.load()


def sources(bench):
    return tomllib.loads((bench.root / "gridvitals.toml").read_text("utf-8")).get("source", [])


HISTORIANS = {
    "PI OLEDB": """
        tag,time,value,status,questionable
        T1.Gear.Oil,14-Mar-24 08:00:00,61.5,0,False
        T2.Gear.Oil,14-Mar-24 08:00:00,62.5,0,False
        T2.Gear.Oil,14-Mar-24 08:10:00,0,-246,False
        T2.Gear.Oil,14-Mar-24 08:20:00,99,0,True
        """,
    "PI DataLink": """
        Timestamp,T1.Gear.Oil,T2.Gear.Oil
        3/14/2024 8:00 AM,61.5,62.5
        3/14/2024 8:10 AM,I/O Timeout,Bad Input
        """,
    "Ignition": """
        tagpath,intvalue,floatvalue,dataintegrity,t_stamp
        north/T1/Gear.Oil,,61.5,192,1710403200000
        north/T2/Gear.Oil,,62.5,192,1710403200000
        north/T2/Gear.Oil,,62.5,500,1710403800000
        """,
    "Wonderware": """
        DateTime,TagName,Value,vValue,Quality,QualityDetail
        2024-03-14 08:00:00.0000000,T1_Gear.Oil,61.5,61.5,0,192
        2024-03-14 08:00:00.0000000,T2_Gear.Oil,62.5,62.5,0,192
        2024-03-14 08:10:00.0000000,T2_Gear.Oil,0,0,1,24
        """,
    "Geo SCADA": """
        FullName,RecordTime,ValueAsReal,FormattedValue,QualityDesc
        North.T1.Gear.Oil,14/03/2024 08:00:00.000,61.5,61.5 C,Good
        North.T2.Gear.Oil,14/03/2024 08:00:00.000,62.5,62.5 C,Good
        North.T2.Gear.Oil,14/03/2024 08:10:00.000,0,0 C,Bad
        """,
    "typed": """
        Monthly oil log

        Nr;Trafo;Tag der Messung;Zeit der Messung;Gear.Oil;Bemerkung
        ;T1;14.03.2024;08:00;61,5;gut
        ;T2;14.03.2024;08:00;62,5;geprüft
        """,
}


@pytest.mark.parametrize("name", HISTORIANS)
def test_a_historians_export(bench, name):
    initialised(bench, {"export.csv": HISTORIANS[name]})
    assert bench.query(READINGS) == [("T1", "Gear.Oil", AT, 61.5), ("T2", "Gear.Oil", AT, 62.5)]


def test_journals_count_an_alarm_once(bench):
    ignition = """
        id,eventid,source,displaypath,priority,eventtype,eventflags,eventtime
        1,a,prov:default:/tag:T1/Oil:/alm:High,T1/Oil high,3,0,0,2024-03-14 08:00:00
        2,a,prov:default:/tag:T1/Oil:/alm:High,T1/Oil high,3,2,0,2024-03-14 08:01:00
        3,a,prov:default:/tag:T1/Oil:/alm:High,T1/Oil high,3,1,0,2024-03-14 08:02:00
        4,b,prov:default:/tag:T2/Oil:/alm:High,T2/Oil high,3,0,0,2024-03-14 08:00:00
        """
    wonderware = """
        EventTime,Type,Severity,Source_Object,Source_ProcessVariable
        2024-03-14 08:00:00,Alarm.Set,2,T3,Oil high
        2024-03-14 08:05:00,Alarm.Clear,2,T3,Oil high
        """
    initialised(bench, {"a/x.csv": ignition, "b/x.csv": wonderware})
    rows = bench.query("SELECT asset_id, ts, coalesce(code, message) FROM alarms ORDER BY ALL")
    assert rows == [(asset, AT, "Oil high") for asset in ("T1", "T2", "T3")]
    assert bench.column("SELECT rows_skipped FROM load_files ORDER BY path") == [2, 1]


def test_sap_and_maximo(bench):
    initialised(
        bench,
        {
            "SAP/list 1.csv": """
                Order;Order Type;Bas. start date;Equipment;Description;Description;Total act.costs
                4001;PM01;14.03.2024;0007;Replace seal;Pump 7;1.250,00
                4002;PM02;15.03.2024;0007;Oil change;Pump 7;80,00
                """,
            "SAP/list 2.csv": """
                Notification;Equipment;Malfunct. start;Start Malfn (T);Malfunct.end;Malfunction end
                1001;0007;14.03.2024;08:00:00;14.03.2024;09:30:00
                """,
            "Maximo/one.csv": """
                WONUM,DESCRIPTION,ASSETNUM,WORKTYPE,REPORTDATE,ACTFINISH,FAILURECODE
                2005,Fix leak,13145,CM,3/13/24 9:00 AM,3/14/24 8:00 AM,PKG
                """,
            "Maximo/two.csv": """
                ASSETNUM,DESCRIPTION,PARENT,SITEID,INSTALLDATE,MANUFACTURER
                13145,Drive,13100,BEDFORD,5/31/94,ABB
                """,
        },
    )
    assert bench.query("SELECT asset_id, ts, action, is_planned FROM repairs ORDER BY ALL") == [
        ("0007", utc("2024-03-14"), "Replace seal", None),
        ("0007", utc("2024-03-15"), "Oil change", None),
        ("13145", AT, "Fix leak", False),
    ]
    assert bench.query("SELECT ts, ended_at FROM defects") == [(AT, utc("2024-03-14 09:30"))]
    assert bench.query("SELECT asset_id, parent_id, site, commissioned_on FROM assets") == [
        ("13145", "13100", "BEDFORD", utc("1994-05-31"))
    ]
    assert "SAP order types" in (bench.root / "gridvitals.toml").read_text("utf-8")


def test_greenbyte_names_the_turbine_and_the_zone_in_its_titles(bench):
    def export(turbine):
        return f"""
            # This file was exported by a portal, at noon.
            # Turbine: Hill {turbine}
            # Turbine type: X
            # Time zone: Europe/Berlin
            #
            # Date and time,Wind speed (m/s),"Wind speed, Maximum (m/s)"
            2024-03-14 09:00:00,{turbine},NaN
            """

    initialised(bench, {f"Turbine_Data_Hill_{n}_2024-01-01_22{n}.csv": export(n) for n in (1, 2)})
    assert bench.query(READINGS) == [(f"Hill {n}", "Wind speed (m/s)", AT, n) for n in (1, 2)]


@pytest.mark.parametrize(
    ("names", "later"),
    [
        (["scada/41_10_1_2024_01.csv", "scada/0007_2024_02.csv"], "scada/T9_2025_03.csv"),
        (["in/41_10_1/2024-01-05.csv", "in/0007/2024-01-06.csv"], "in/T9/2025-03-01.csv"),
        (["Oil 41_10_1 Jan.csv", "Oil 0007 Feb.csv"], "Oil T9 Mar.csv"),
    ],
)
def test_the_asset_in_a_files_name_and_next_months_file(bench, names, later):
    text = "Timestamp,oil\n2024-03-14 08:00,1\n"
    initialised(bench, dict.fromkeys(names, text)).write(f"./{later}", text).load()
    assert bench.query(SERIES) == [("0007", "oil"), ("41_10_1", "oil"), ("T9", "oil")]


def test_assets_with_different_signals_and_an_unnamed_time(bench):
    files = {"log_T1.csv": ",oil\n2024-03-14,1\n", "log_T2.csv": ",oil,fan\n2024-03-14,1,2\n"}
    assert initialised(bench, files).query(SERIES) == [("T1", "oil"), ("T2", "fan"), ("T2", "oil")]


def test_limits_are_split_as_their_readings_are(bench):
    files = {"points.csv": "Tag,Lo,Hi\nT1.Gear.Oil,5,80\n", "x.csv": HISTORIANS["PI DataLink"]}
    rows = initialised(bench, files).query("SELECT asset_id, tag, limit_high FROM tags")
    assert rows == [("T1", "Gear.Oil", 80)]


def test_a_file_per_tag(bench):
    text = "Timestamp,Value\n2024-03-14 08:00,1\n"
    initialised(bench, dict.fromkeys(["pi/T1.oil.csv", "pi/T2.oil.csv", "pi/T2.fan.csv"], text))
    assert bench.query(SERIES) == [("T1", "oil"), ("T2", "fan"), ("T2", "oil")]


def test_numbered_assets_are_told_from_signals(bench):
    rows = "".join(f"2024-03-14 0{h}:00,{h}.5,{unit}\n" for h in range(4) for unit in (1, 2))
    initialised(bench, {"x.csv": f"Time,Unit load,Unit\n{rows}"})
    assert bench.query(SERIES) == [("1", "Unit load"), ("2", "Unit load")]


def test_a_workbooks_sheets_feed_their_own_tables(bench):
    pages = {
        "Cover": [["Plant book"]],
        "Register": [["Kennung", "Manufacturer"], ["T1", "ABB"], ["T2", "ABB"]],
        "Failures": [["Kennung", "Date", "Component"], ["T1", "2024-03-14", "Fan"]],
        "T1": [["Date", "oil"], ["2024-03-14", 1]],
        "T2": [["Date", "oil"], ["2024-03-14", 2]],
    }
    with xlsxwriter.Workbook(bench.root / "book.xlsx") as book:
        for name, rows in pages.items():
            page = book.add_worksheet(name)
            for at, row in enumerate(rows):
                page.write_row(at, 0, row)
    initialised(bench, {})
    assert bench.query(SERIES) == [("T1", "oil"), ("T2", "oil")]
    assert bench.query("SELECT asset_id, defect_type FROM defects") == [("T1", "Fan")]
    assert bench.column("SELECT asset_id FROM assets") == ["T1", "T2"]


def test_one_files_date_order_settles_its_siblings(bench):
    days = {f"scada_2024-02-{d}.csv": f"Asset,Date,oil\nA,{d}/02/2024,1\n" for d in ("01", "13")}
    initialised(bench, days)
    assert bench.column("SELECT month(ts) FROM readings") == [2, 2]
    assert [source["path"] for source in sources(bench)] == ["scada_*.csv"]


def test_what_cannot_be_decided_is_said_and_the_rest_builds(bench, capsys):
    files = {
        "alarms.csv": "Device,Time,Text\nA,2024-03-14 08:00,Trip\n",
        "orders.csv": "Date,Short text\n2024-03-14,Oil\n",
        "budget.csv": "Item,Euro\nOil,5\nFans,7\n",
        "broken.xlsx": b"PK half",
        "manual.pdf": b"%PDF",
        'odd "name"\x1b[2J [1].csv': 'Asset,Date,"a ""b""\n[[c]]"\nA,2024-03-14,1\n',
    }
    initialised(bench, files)
    assert [source["table"] for source in sources(bench)] == ["readings", "alarms"]
    assert bench.query(SERIES) == [("A", 'a "b" [[c]]')]
    said = capsys.readouterr().out
    assert "orders.csv (commented out): no column holds asset_id" in said
    assert "budget.csv (commented out)" in said and "Set timezone" in said
    assert "broken.xlsx: it cannot be read" in said and "manual.pdf: it is not CSV" in said
    assert "\x1b" not in said


def test_an_undecidable_date_order_is_not_guessed(bench, capsys):
    bench.write("./x.csv", "Asset,Date,oil\nA,01/02/2024,1\n")
    initialise(bench.root, force=False)
    assert "date_order" in capsys.readouterr().out
    assert "date_order" not in sources(bench)[0]


def test_the_command_never_loses_settings(plant):
    plant.write("./scada.csv", "Asset,Date,oil\nA,2024-03-14,1\n").write(
        "gridvitals.toml", "seed=1"
    )
    assert 'path = "scada.csv"' in run_cli("init", plant.root).stdout
    assert (plant.root / "gridvitals.toml").read_text() == "seed=1"
    initialise(plant.root, force=True)
    assert (plant.root / "gridvitals.toml.old").read_text() == "seed=1"
    assert sources(plant)[0]["layout"] == "wide"
