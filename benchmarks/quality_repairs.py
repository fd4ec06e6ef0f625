"""The repair recommender on Azure's set and the demo farm, a simulated manager, and the labels.

Ours is always asked through `live.repair_recommendations_at`, about visits that it never saw.
Most of the time goes to training the paper's two networks.
"""

import tempfile
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

import gridvitals
from benchmarks.harness import SHARED_DATA, report
from gridvitals.demo import wind
from gridvitals.demo.story import NOW
from udfs.repairs.network import SHAPES

PAPER = ("paper_lstm", "paper_bilstm")
HELD_OUT = ["WT-10", "WT-18", "WT-26"]
LARGE_FARM = 270
AZURE_CUT = "2020-09-01T00:00:00Z"
AZURE = """
[[source]]
table = "alarms"
path = "{data}/PdM_errors.csv"
columns = {{ asset_id = "machineID", ts = "datetime", code = "errorID" }}

[[source]]
table = "repairs"
path = "{data}/PdM_failures.csv"
columns = {{ asset_id = "machineID", ts = "datetime", action = "failure" }}
"""


def build(folder, as_of=None):
    gridvitals.build(folder, as_of=as_of and str(as_of), select=["repair_recommendations"])


def query(folder, sql):
    with gridvitals.connect(folder) as connection:
        return connection.sql(sql).pl()


def ask(folder, cases, hours=0):
    """`cases` with the first action and `is_advised`, so many hours before their `ts`."""
    asks = cases.with_row_index("case")
    with gridvitals.connect(folder) as connection:
        connection.register("asks", asks.select("case", "asset_id", "ts").to_arrow())
        said = connection.sql(
            f"""SELECT "case", action AS said, is_advised FROM asks,
                    live.repair_recommendations_at(asks.asset_id, asks.ts - INTERVAL {hours} HOUR)
                WHERE rank = 1"""
        ).pl()
    answered = asks.join(said, "case", "left", maintain_order="left").drop("case")
    return answered.with_columns(pl.col("is_advised").fill_null(False))


def visits_of(repairs, action):
    visits = repairs.group_by("asset_id", "ts").agg(done=pl.col(action))
    return visits.sort("ts", "asset_id")


def accuracy(visits, said):
    return float(np.mean([one in done for one, done in zip(said, visits["done"], strict=True)]))


def history_of(folder, as_of=None):
    """The cases that the product learns from."""
    from warehouse.build import Request
    from warehouse.clock import parse_time
    from warehouse.drafting import drafting
    from warehouse.repairs.history import read_history, stage_visits
    from warehouse.storage.folder import Folder

    with drafting(Folder(folder), Request(as_of and parse_time(str(as_of), None))) as draft:
        stage_visits(draft)
        return read_history(draft)


def rivals(learned, shapes):
    """By name, the CPU seconds of training and a function from windows to first actions."""
    from udfs.repairs.fitting import learnable_actions
    from udfs.repairs.lstm import fit_network

    visits = learned.visits
    usual = visits.actions[visits.done.sum(axis=0).argmax()]
    found = {"most frequent action": (0.0, lambda windows: [usual] * len(windows))}
    actions, vocabulary = learnable_actions(visits), visits.windows.vocabulary(1000)
    for name in shapes:
        started = time.process_time()
        network = fit_network(SHAPES[name], visits, vocabulary, actions, {}, 0, seed=0)
        found[name] = (
            time.process_time() - started,
            lambda windows, n=network: [
                actions[a] for a in n.logits(windows, vocabulary).argmax(1)
            ],
        )
    return found


def windows_of(history, visits, hours):
    """The alarms that were open so many hours before each visit."""
    known = history.visits
    rows = {
        (a, round(at)): n for n, (a, at) in enumerate(zip(known.asset_id, known.at, strict=True))
    }
    places = np.array([rows.get((a, round(ts.timestamp())), -1) for a, ts, *_ in visits.rows()])
    windows = known.windows.take(places).earlier(hours)
    return windows.keep(places[windows.row] >= 0)


def azure(folder, shapes=PAPER):
    data = (SHARED_DATA / "azure-pdm").as_posix()
    (folder / "gridvitals.toml").write_text(AZURE.format(data=data))
    build(folder, AZURE_CUT)
    others = rivals(history_of(folder, AZURE_CUT), shapes)
    build(folder)
    visits = visits_of(query(folder, f"FROM repairs WHERE ts >= '{AZURE_CUT}'"), "action")
    days = query(
        folder,
        f"""SELECT asset_id, day AS ts
            FROM (SELECT DISTINCT asset_id FROM alarms) AS fleet, generate_series(
                TIMESTAMPTZ '{AZURE_CUT}' + INTERVAL 5 HOUR, build_as_of() - INTERVAL 3 DAY,
                INTERVAL 1 DAY) AS days(day)
            WHERE NOT EXISTS (FROM repairs WHERE asset_id = fleet.asset_id
                              AND ts BETWEEN day AND day + INTERVAL 3 DAY)""",
    )
    ours = {"method": "gridvitals"}
    for hours in (1, 12):
        asked = ask(folder, visits, hours)
        ours[f"right, {hours} h"] = accuracy(visits, asked["said"])
        ours[f"advised, {hours} h"] = asked["is_advised"].mean()
    ours[f"advised on {len(days):,} quiet days"] = ask(folder, days)["is_advised"].mean()
    history = history_of(folder)
    return len(visits), [ours] + [
        {"method": name}
        | {f"right, {h} h": accuracy(visits, say(windows_of(history, visits, h))) for h in (1, 12)}
        for name, (_, say) in others.items()
    ]


def write_farm(folder, tables, name="wind"):
    (folder / "data").mkdir(exist_ok=True)
    for table, rows in tables.items():
        rows.write_parquet(folder / "data" / f"{table}_{name}.parquet")


def true_visits(story):
    """Each unplanned visit, with what its actions mean and the fault's real `cause`."""
    repairs = story.truth["repairs"].filter(~pl.col("is_planned"))
    causes = repairs.join(story.truth["faults"].select("fault_id", "cause"), "fault_id")
    causes = causes.group_by("asset_id", "ts").agg(pl.col("cause").min())
    return visits_of(repairs, "meaning").join(causes, ["asset_id", "ts"], maintain_order="left")


def taught_by_large_farm(folder, story):
    """The story's farm under a model that is not short of examples, to estimate the ceiling."""
    folder.mkdir()
    (folder / "gridvitals.toml").write_text("[repairs]\nmax_visits = 100_000")
    renamed = ("other " + pl.col("asset_id")).alias("asset_id")
    others = wind.simulate(LARGE_FARM, seed=2).tables
    write_farm(folder, {name: rows.with_columns(renamed) for name, rows in others.items()}, "large")
    build(folder)
    write_farm(folder, story.tables)
    build(folder)
    return folder


def demo_farm(folder, shapes=PAPER):
    story, cut = wind.simulate(), NOW - timedelta(days=270)
    meaning = dict(story.truth["repairs"].select("action", "meaning").rows())
    is_held_out = pl.col("asset_id").is_in(HELD_OUT)
    write_farm(folder, {name: rows.filter(~is_held_out) for name, rows in story.tables.items()})
    gridvitals.build(folder, as_of=str(cut), select=["internal.open_alarms", "repair_actions"])
    started = time.process_time()
    build(folder, cut)
    seconds = time.process_time() - started
    others = rivals(history_of(folder, cut), shapes)
    held_out = {name: rows.filter(is_held_out) for name, rows in story.tables.items()}
    write_farm(folder, held_out, "held_out")
    build(folder)

    visits, history = true_visits(story), history_of(folder)
    later = visits.filter(~is_held_out, pl.col("ts") > cut)
    tests = {"later": later, "held-out": visits.filter(is_held_out)}

    def errors(say):
        return {
            f"error, {len(cases)} {name} visits": 1 - accuracy(cases, say(cases))
            for name, cases in tests.items()
        }

    def meant(actions):
        return [meaning.get(action) for action in actions]

    def ours(folder):
        return errors(lambda cases: meant(ask(folder, cases, 1)["said"]))

    return [
        {"method": "gridvitals"} | ours(folder) | {"training CPU s": seconds},
        *(
            {"method": name}
            | errors(lambda cases, say=say: meant(say(windows_of(history, cases, 1))))
            | {"training CPU s": cost}
            for name, (cost, say) in others.items()
        ),
        {"method": f"gridvitals, trained on {LARGE_FARM} other turbines"}
        | ours(taught_by_large_farm(folder / "ceiling", story)),
        {"method": "knowing the true fault"} | errors(lambda cases: cases["cause"]),
    ]


def manager(folder, habit, fault="Replace pitch battery", steps=(0, 5, 10, 20)):
    """For two years crews answered one fault with `habit`. Then a manager corrects that advice."""
    story, cut = wind.simulate(days=5 * 365, seed=1), NOW - timedelta(days=3 * 365)
    repairs = story.truth["repairs"]
    meaning = dict(repairs.select("action", "meaning").rows())
    is_habit = (pl.col("meaning") == fault) & (pl.col("ts") <= cut)
    logged = pl.when(is_habit).then(pl.lit(habit)).otherwise("action").alias("action")
    columns = story.tables["repairs"].columns
    write_farm(folder, story.tables | {"repairs": repairs.with_columns(logged).select(columns)})
    build(folder, cut)
    build(folder)
    visits = true_visits(story).filter(pl.col("ts") > cut)
    seen = ask(folder, visits, 1)
    is_wrong = pl.col("said").replace(meaning) == habit
    mistakes = seen.filter(is_wrong, "is_advised", cause=fault).head(steps[-1])
    test = visits.filter(pl.col("ts") > mistakes["ts"].max() + timedelta(days=1))

    rows = []
    for before, count in zip((0, *steps), steps, strict=False):
        for asset_id, ts, *_ in mistakes[before:count].rows():
            gridvitals.feedback(
                folder, asset_id, action=habit, correct_action=fault, as_of=ts - timedelta(hours=1)
            )
        if count:
            build(folder, mistakes["ts"][count - 1])
            build(folder)
        asked = ask(folder, test, 1).with_columns(pl.col("said").replace(meaning))
        groups = {
            "that fault": asked.filter(cause=fault),
            "other faults": asked.filter(pl.col("cause") != fault),
        }
        rows.append(
            {"habit": habit, "corrections": count}
            | {f"right, {name}": accuracy(cases, cases["said"]) for name, cases in groups.items()}
            | {"visits": " + ".join(str(len(cases)) for cases in groups.values())}
        )
    return rows


def grouping(folder):
    """Pairs of work orders that get one label, against the publisher's labels."""
    orders = pl.read_csv(
        SHARED_DATA / "excavator-orders" / "excavators-cleaned.csv",
        infer_schema=False,
        null_values="NA",
        encoding="utf8-lossy",
    ).with_row_index("asset_id")
    orders = orders.with_columns(pl.col("asset_id").cast(pl.String), text="OriginalShorttext")
    write_farm(folder, {"repairs": orders.select("asset_id", ts="BscStartDate", action="text")})
    gridvitals.build(folder, select=["repair_actions"])
    labels = query(
        folder,
        """SELECT asset_id, string_agg(action, '; ' ORDER BY action) AS label
           FROM repair_actions GROUP BY asset_id""",
    )
    orders = orders.join(labels, "asset_id").drop_nulls("Action")
    plain = pl.col("text").str.to_lowercase().str.replace_all(r"\W+", " ").str.strip_chars()
    orders = orders.with_columns(plain=plain)

    def pairs(*columns):
        return sum(n * (n - 1) // 2 for n in Counter(orders.select(columns).rows()).values())

    job = ("Action", "MajorSystem", "Part")
    methods = {"as written": "text", "no case or punctuation": "plain", "gridvitals": "label"}
    return len(orders), [
        {
            "grouping": name,
            "groups": orders[column].n_unique(),
            "pairs": pairs(column),
            "same action": pairs(column, "Action") / pairs(column),
            "same action and part": pairs(column, *job) / pairs(column),
            "recall": pairs(column, *job) / pairs(*job),
        }
        for name, column in methods.items()
    ]


def in_new_folder(work, *arguments):
    with tempfile.TemporaryDirectory() as name:
        return work(Path(name), *arguments)


def main() -> None:
    if SHARED_DATA.is_dir():
        visits, rows = in_new_folder(azure)
        report(f"Azure's simulated machines, {visits} visits from September 2020", rows)
        orders, rows = in_new_folder(grouping)
        report(f"Grouping {orders:,} labelled excavator work orders", rows)
    habits = ("Reset pitch controller", "Clean hub rotary joint")
    report("A simulated manager", [row for h in habits for row in in_new_folder(manager, h)])
    report("The simulated demo farm, an hour before each visit", in_new_folder(demo_farm))
