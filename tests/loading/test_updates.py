import os
import shutil
import subprocess
import sys
from datetime import timedelta
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.plant import Plant, run_cli, utc
from warehouse.build import Request
from warehouse.errors import UserError
from warehouse.loading import digests, staging
from warehouse.storage import series
from warehouse.storage.scope import TICK, Scope

START = utc("2024-07-01")
VALUES = "SELECT value FROM readings ORDER BY asset_id, tag, ts"


def wide(*values, first_hour=0):
    times = (START + timedelta(hours=first_hour + n) for n in range(len(values)))
    return "asset,ts,oil\n" + "".join(
        f"A,{t:%F %R},{v}\n" for t, v in zip(times, values, strict=True)
    )


def arrive(bench, name, text):
    return bench.write(name, text).load("readings").column(VALUES)


def test_history_outlives_overwritten_and_removed_files(bench):
    arrive(bench, "readings.csv", wide(1, 2, 3))
    assert arrive(bench, "readings.csv", wide(2, 30, 4, first_hour=1)) == [1, 2, 30, 4]
    (bench.root / "data/readings.csv").unlink()
    assert bench.load("readings").column(VALUES) == [1, 2, 30, 4]
    counts = bench.query("SELECT rows_loaded, rows_repeated, rows_rejected FROM load_files")
    assert counts == [(2, 0, 1), (2, 1, 0)]
    assert bench.rejects() == [
        (4, "conflicting duplicate: replaced by line 3 of data/readings.csv")
    ]


def test_only_what_differs_is_recorded_as_changed(bench):
    values = list(range(200))
    arrive(bench, "readings.csv", wide(*values))
    arrive(bench, "readings.csv", wide(0, 99, *values[2:], 200))
    changed = set(bench.last.log.since(bench.last.log.at_start, ["readings"]))
    times = [START + timedelta(hours=hour) for hour in (1, 200)]
    assert changed == {Scope(frozenset("A"), time, time + TICK) for time in times}


def test_a_rolling_export_keeps_at_most_one_spare_copy_of_a_row(bench):
    for hour in range(5):
        arrive(bench, "readings.csv", wide(*range(hour, hour + 10), first_hour=hour))
    assert bench.value("SELECT count(*) - count(DISTINCT ts) FROM internal.readings_shadow") == 0
    assert bench.forget("readings.csv").column(VALUES) == list(range(13))
    assert bench.forget("data/*.csv", all_versions=True).column(VALUES) == []


def test_a_rolling_export_over_loaded_history_keeps_two_copies_and_outlives_it(bench):
    arrive(bench, "readings_history.csv", wide(*range(6)))
    for version in range(4):
        arrive(bench, "readings.csv", f"# {version}\n" + wide(*range(6 - version // 3)))
    assert bench.value("SELECT count(*) FROM internal.readings_shadow") == 12
    assert bench.forget("readings_history.csv").column(VALUES) == list(range(6))


def test_a_rotated_file_does_not_undo_a_correction(bench):
    arrive(bench, "readings.csv", wide(1, 2))
    arrive(bench, "readings_fix.csv", wide(10))
    (bench.root / "data/readings.csv").rename(bench.root / "data/readings.1.csv")
    assert arrive(bench, "readings.csv", wide(3, first_hour=2)) == [10, 2, 3]
    assert bench.forget("readings.1.csv").column(VALUES) == [10, 3]


def test_files_of_one_build_go_by_age_then_by_name(bench):
    for name, value in (("readings_10", 10), ("readings_9", 9), ("readings_z", 0)):
        bench.write(f"{name}.csv", wide(value))
    os.utime(bench.root / "data/readings_z.csv", (0, 1e9))
    assert bench.load("readings").column(VALUES) == [10]


def test_a_cut_off_copy_loses_nothing(bench):
    whole = wide(61.5, 62.5, 63.5)
    arrive(bench, "readings.csv", whole)
    assert arrive(bench, "readings.csv", whole[: whole.index("2.5")]) == [61.5, 62.5, 63.5]
    assert bench.rejects() == [(3, "the file is cut off in this line")]


def append(bench, name, text):
    with (bench.root / "data" / name).open("a") as file:
        file.write(text)
    return bench.load("readings")


def test_only_the_new_end_of_a_growing_file_is_read(bench):
    arrive(bench, "readings.csv", "Log\nasset;ts;oil\nA;13/01/2024;1,5\nA;14/01/2024;2\n")
    arrive(bench, "readings_fix.csv", "asset,ts,oil\nA,2024-01-14,20\n")
    append(bench, "readings.csv", "A;01/02/2024;3\n")
    append(bench, "readings.csv", "A;02/02/2024;1.234\n")
    append(bench, "readings.csv", "A;03/02/2024;what?\n")
    rows = [("01-13", 1.5), ("01-14", 20), ("02-01", 3), ("02-02", 1234)]
    by_day = "SELECT strftime(ts, '%m-%d'), value FROM readings ORDER BY ts"
    assert bench.query(by_day) == rows
    assert bench.column("SELECT rows_read FROM load_files") == [2, 1, 1, 1, 1]
    assert bench.rejects()[-1] == (7, "value is not a number")

    (bench.root / "data/readings.csv").rename(bench.root / "data/readings.1.csv")
    assert bench.load("readings").query(by_day) == rows
    bench.source("readings", "data/readings.1.csv", 'layout = "wide"\ntimezone = "Asia/Tokyo"')
    assert bench.load("readings").column("SELECT hour(ts) FROM readings ORDER BY ts") == [
        15,
        15,
        0,
        15,
        15,
    ]


def test_a_file_that_grows_through_the_repeated_hour_keeps_both_passes(bench):
    bench.write("gridvitals.toml", 'timezone = "Europe/Berlin"')
    bench.write("readings.csv", "asset,ts,oil\n")
    for value, hour in enumerate([1, 2, 2, 3]):
        append(bench, "readings.csv", f"A,2024-10-27 0{hour}:00,{value}\n")
    assert bench.query("SELECT hour(ts), value FROM readings ORDER BY ts") == [
        (23, 0),
        (0, 1),
        (1, 2),
        (2, 3),
    ]


def test_a_file_that_is_still_being_copied_waits(bench):
    bench.write("readings.csv", wide(1, 2)).write(
        "gridvitals.toml", "operations.settle_seconds=600"
    )
    assert bench.load("readings", request=Request(settled_only=True)).column(VALUES) == []
    bench.write("gridvitals.toml", "operations.settle_seconds=0")
    assert bench.load("readings", request=Request(settled_only=True)).column(VALUES) == [1, 2]


def test_a_later_header_in_another_case_continues_the_tag(bench):
    arrive(bench, "readings_1.csv", "asset,ts,oil_temp,P\nA,2024-01-01,1,2\n")
    arrive(bench, "readings_2.csv", "ASSET,TS,Oil Temp,p\nA,2024-01-02,3,4\n")
    counts = bench.query("SELECT tag, count(*) FROM readings GROUP BY tag ORDER BY tag")
    assert counts == [("P", 1), ("oil_temp", 2), ("p", 1)]
    assert '"OIL TEMP" for "oil_temp"' in bench.write("tags.csv", "tag\nOIL TEMP\n").load().notes()


def test_a_half_copied_row_goes_when_the_copy_ends(bench):
    whole = "asset_id,ts,action\nA,2024-01-01,Replace bearing\n"
    bench.write("repairs.csv", whole[:-6]).load("repairs")
    bench.write("repairs.csv", whole).load("repairs")
    assert bench.column("SELECT action FROM repairs") == ["Replace bearing"]


def test_a_new_mapping_leaves_no_rows_of_the_old_and_keeps_later_corrections(bench):
    bench.write("x/a.csv", "ts,oil\n2024-07-01 00:00,1\n2024-07-01 01:00,2\n")
    bench.source("readings", "x/a.csv", 'layout = "wide"\nvalues = { asset_id = "B" }').load()
    assert arrive(bench, "readings_fix.csv", wide(10)) == [10, 1, 2]
    bench.source("readings", "x/a.csv", 'layout = "wide"\nvalues = { asset_id = "A" }').load()
    assert bench.column(VALUES) == [10, 2]
    bench.source("defects", "x/a.csv", 'values = { asset_id = "A" }').load()
    assert (bench.column(VALUES), bench.value("SELECT count(*) FROM defects")) == ([10], 2)


def test_a_new_zone_also_moves_the_rows_of_files_that_are_gone(bench):
    arrive(bench, "readings.csv", wide(0, 1, 2))
    arrive(bench, "readings.csv", wide(1, 2, 3, first_hour=1))
    bench.write("gridvitals.toml", 'timezone = "Europe/Berlin"').load("readings")
    rows = bench.query("SELECT ts, value FROM readings ORDER BY ts")
    assert rows == [(START + timedelta(hours=n - 2), n) for n in range(4)]
    assert bench.rejects() == []


def test_forgetting_a_register_restores_its_rows_and_columns(bench):
    bench.write("assets.csv", "asset_id,kv\nA,110\n").load("assets")
    bench.write("assets_new.csv", "asset_id,KV,colour\nA,high,red\nB,20,\n").load("assets")
    assert bench.query("SELECT kv, colour FROM assets") == [("high", "red"), ("20", None)]
    bench.forget("assets_new.csv").load("assets")
    assert bench.query("SELECT COLUMNS('asset_id|kv|colour') FROM assets") == [("A", 110)]
    with pytest.raises(UserError, match=r'Did you mean "data/assets\.csv"'):
        bench.forget("data/asets.csv")


def test_a_large_register_is_merged_in_batches(bench, monkeypatch):
    monkeypatch.setattr(staging, "MEMORY_BYTES", 0)
    monkeypatch.setattr(staging, "BATCH_CELLS", 1)
    bench.write("assets_1.csv", "asset_id,site,kv\nA,north,110\nB,north,220\n")
    bench.write("assets_2.csv", "asset_id,site,KV,bay\nB,south,400,x\nC,south,20,y\n").load()
    assert bench.query("SELECT asset_id, site, kv, bay FROM assets ORDER BY asset_id") == [
        ("A", "north", 110, None),
        ("B", "south", 400, "x"),
        ("C", "south", 20, "y"),
    ]


def test_rows_that_wait_on_disk_are_stored_in_sorted_parts(bench, monkeypatch):
    monkeypatch.setattr(series, "PART_ROWS", 40)
    monkeypatch.setattr(staging, "MEMORY_BYTES", 0)
    lines = [
        f"{a},2024-07-01 {h:02}:00,{h},{h if h % 2 else ''}\n" for a in "BA" for h in range(24)
    ]
    bench.write("readings_1.csv", "asset,ts,z,y\n" + "".join(lines))
    bench.write("readings_2.csv", wide(5, 6)).load("readings")
    parts = bench.last.store.parts("readings")
    stored = [bench.query(bench.last.store.read("readings", [part])) for part in parts]
    assert len(parts) == 2 and parts[0].last_ts < parts[1].first_ts
    assert all(rows == sorted(rows, key=lambda row: row[:3]) for rows in stored)
    assert bench.value("SELECT count(*) FROM readings WHERE value = hour(ts)") == 72


ROW = st.tuples(st.sampled_from("AB"), st.integers(0, 3), st.integers(1, 2))
STEP = st.tuples(st.sampled_from("xy"), st.lists(ROW, min_size=1, max_size=5) | st.just("forget"))


@settings(max_examples=12)
@given(st.lists(STEP, min_size=3, max_size=5))
def test_any_arrivals_and_forgets_leave_the_last_word_on_each_key(open_bench, steps):
    with open_bench.case() as bench:
        versions = []
        for number, (name, rows) in enumerate(steps):
            if rows != "forget":
                lines = [f"{a},t,{START + timedelta(hours=h):%F %R},{v}\n" for a, h, v in rows]
                text = f"# Export {number}\nasset,tag,ts,value\n{''.join(lines)}"
                arrive(bench, f"readings_{name}.csv", text)
                versions.append((name, rows))
            elif own := [at for at, version in enumerate(versions) if version[0] == name]:
                bench.forget(f"readings_{name}.csv")
                del versions[own[-1]]
            expected = {(a, h): v for _, rows in versions for a, h, v in rows}
            stored = bench.query("SELECT asset_id, hour(ts), value FROM readings ORDER BY ALL")
            assert stored == sorted((*key, value) for key, value in expected.items())


@pytest.mark.parametrize("seed", range(3))
def test_any_split_into_arrivals_gives_the_readings_and_alarms_of_one_build(open_bench, seed):
    """Rows come late and twice, in new, overwritten and growing files."""
    random = Random(seed)
    keys = [f"{a},{START + timedelta(hours=h):%F %R}" for a in "AB" for h in range(0, 90, 3)]
    rows = [f"{key},{random.randrange(9)}\n" for key in keys]
    headers = {"readings": "asset,ts,oil\n", "alarms": "asset,ts,code\n"}

    def tables(arrivals):
        with open_bench.case() as bench:
            texts = {}
            for name, is_appended, part in arrivals:
                texts[name] = texts.get(name, "") * is_appended + "".join(part)
                for table, header in headers.items():
                    bench.write(f"{table}_{name}.csv", header + texts[name])
                bench.load(*headers)
            return [bench.query(f"FROM {table} ORDER BY ALL") for table in headers]

    whole = tables([("all", False, rows)])
    random.shuffle(rows)
    parts = [rows[at : at + 15] + random.sample(rows, 4) for at in range(0, len(rows), 15)]
    assert tables([(random.choice("xy"), random.random() < 0.6, p) for p in parts]) == whole
    assert [len(table) for table in whole] == [60, 60]


def test_a_bad_file_leaves_the_last_warehouse_and_unknown_assets_are_reported(plant):
    plant.write("assets.csv", "asset_id\nA\n").write("defects.csv", "asset_id,ts\nA,2024\nZ,2024\n")
    plant.build("unregistered_assets")
    with pytest.raises(UserError, match=r"data/defects\.csv"):
        plant.write("defects.csv", "asset_id,ts\nB,2025\nC,x\nD,y\n").build("defects")
    assert plant.query("SELECT asset_id FROM defects") == [("A",), ("Z",)]
    assert plant.query("FROM unregistered_assets") == [("Z", "defects", 1)]


def test_nothing_new_reads_no_file_and_a_moved_folder_reloads_none(plant, tmp_path, monkeypatch):
    plant.write("readings.csv", wide(1, 2)).build("load_files")
    shutil.copytree(plant.root, tmp_path / "moved", copy_function=shutil.copy)
    assert Plant(tmp_path / "moved").build("load_files").seconds == {}
    monkeypatch.setattr(digests, "digest", None)
    assert plant.build("load_files").seconds == {}
    script = f"""
import sys
from assets import pipeline
from assets.graph import Graph
from warehouse.build import Request
from warehouse.storage.folder import Folder
folder = Folder({str(plant.root)!r})
graph = Graph(folder)
pipeline.run(folder, graph, graph.with_ancestors(["load_files"]), Request())
print({{"polars", "ibis"}} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.slow
def test_the_forget_command(plant):
    plant.write("repairs.csv", "asset_id,ts,action,is_planned\nA,2024,Oil,yes\n")
    plant.write("repairs_2.csv", "asset_id,ts,action,is_planned\nA,2024,Oil,no\nB,2024,Fan,no\n")
    plant.build("repairs")
    done = run_cli("forget", plant.root, plant.root / "data/repairs_2.csv")
    assert "Forgot data/repairs_2.csv, which had 2 rows in repairs." in done.stdout, done.stderr
    assert plant.query("SELECT asset_id, is_planned FROM repairs") == [("A", True)]
    assert plant.query("SELECT status FROM load_files") == [("loaded",), ("forgotten",)]
    assert run_cli("forget", plant.root, "repairs_2.csv", "--undo").returncode == 0
    assert plant.query("SELECT asset_id, is_planned FROM repairs") == [("A", False), ("B", False)]
