"""Alarm sequences and floods on ten million simulated alarms, beside vectorised pandas.

Both sides start from Parquet, store the cleaned alarms and the floods, and number the sequences.
Ours is a whole `gridvitals.build` of those tables, after the alarms are loaded. Then come one more
day for all the alarm tables, and one asset's repair recommendations.
"""

import tempfile
from datetime import timedelta
from pathlib import Path
from statistics import median
from timeit import repeat

import gridvitals
from benchmarks.harness import SCALE, measure, report

SIZES = (max(27, int(280 * SCALE)), max(54, int(2800 * SCALE)))
"""In turbines."""
TABLES = ["alarm_sequences", "alarm_kpis", "next_alarms"]
DIGEST = """SELECT count(*), count(*) FILTER (is_maintenance), sum(position),
                max(sequence_start),
                (SELECT count(*) FROM alarm_floods), (SELECT sum(alarms) FROM alarm_floods)
            FROM alarm_sequences"""


def pandas_sequences(alarms, arrivals):
    """`alarms` has asset_id, ts and alarm. `arrivals` says when crews came."""
    import pandas as pd

    alarms = alarms.sort_values(["ts", "alarm"], kind="stable")
    gap = alarms.groupby(["asset_id", "alarm"], observed=True)["ts"].diff()
    kept = alarms.loc[~(gap <= pd.Timedelta(seconds=60)), ["asset_id", "ts", "alarm"]]
    crews = arrivals.assign(arrived=arrivals["ts"]).sort_values("ts")
    kept = pd.merge_asof(kept, crews, on="ts", by="asset_id")
    kept["is_maintenance"] = kept["ts"] - kept.pop("arrived") < pd.Timedelta(hours=4)
    kept = kept.sort_values("asset_id", kind="stable", ignore_index=True)
    kept["gap_seconds"] = kept.groupby("asset_id", observed=True)["ts"].diff().dt.total_seconds()
    is_first = ~(kept["gap_seconds"] <= 3600)
    kept["sequence_start"] = kept["ts"].where(is_first).ffill()
    kept["position"] = kept.groupby(is_first.cumsum()).cumcount() + 1
    return kept


def pandas_floods(alarms):
    """`alarms` has site, asset_id, ts and alarm. This counts over a rolling period."""
    import numpy as np
    import pandas as pd

    period, found = pd.Timedelta(minutes=10), []
    for site, rows in alarms.groupby("site", observed=True):
        rows = rows.sort_values(["ts", "alarm", "asset_id"], ignore_index=True)
        ts, number = pd.DatetimeIndex(rows["ts"]), np.arange(len(rows))
        count = number + 1 - ts.searchsorted(ts - period, side="right")
        left_at_next = number[1:] - ts.searchsorted(ts[1:] - period, side="left")
        spell = np.r_[0, np.cumsum(left_at_next < 5)]
        surges = pd.Series(number - 10)[count > 10].groupby(spell[count > 10]).min()
        first, last = surges.to_numpy(), spell.searchsorted(surges.index, side="right") - 1
        is_new = first > np.r_[-1, last[:-1]][: len(first)]
        first, last = first[is_new], last[np.roll(is_new, -1)]
        flood = {
            "site": site,
            "started_at": ts[first],
            "ended_at": ts[last - 4] + period,
            "alarms": last - first + 1,
            "first_asset_id": rows["asset_id"].array[first],
            "first_alarm": rows["alarm"].array[first],
        }
        found.append(pd.DataFrame(flood))
    return pd.concat(found, ignore_index=True)


def with_pandas(folder, as_categories):
    import pandas as pd

    def work():
        texts = ["asset_id", "code", "message"]
        alarms = pd.read_parquet(
            next(folder.glob("data/alarms*")),
            columns=["ts", *texts],
            read_dictionary=texts if as_categories else None,
        ).rename(columns={"code": "alarm"})
        repairs = pd.read_parquet(next(folder.glob("data/repairs*")), columns=["asset_id", "ts"])
        repairs["asset_id"] = repairs["asset_id"].astype(alarms["asset_id"].dtype)
        if as_categories:
            codes = alarms["alarm"].cat
            alarms["alarm"] = codes.reorder_categories(sorted(codes.categories))
        is_signal = alarms["message"].str.contains("service mode", case=False)
        arrivals = pd.concat([repairs, alarms.loc[is_signal, ["asset_id", "ts"]]])
        sequences = pandas_sequences(alarms, arrivals)
        sequences[["asset_id", "ts", "alarm", "is_maintenance"]].to_parquet(folder / "kept.parquet")
        sites = pd.read_parquet(next(folder.glob("data/assets*"))).set_index("asset_id")["site"]
        floods = pandas_floods(alarms.assign(site=alarms["asset_id"].map(sites.astype("category"))))
        floods.to_parquet(folder / "floods.parquet")
        totals = sequences[["is_maintenance", "position"]].sum()
        newest = sequences["sequence_start"].max()
        return (len(sequences), *totals, newest, len(floods), floods["alarms"].sum())

    return work


def with_gridvitals(folder):
    import ibis  # noqa: F401

    gridvitals.build(folder, select=["alarms", "assets", "repairs"])

    def work():
        gridvitals.build(folder, select=["alarm_sequences", "alarm_floods"])
        with gridvitals.connect(folder) as connection:
            return connection.sql(DIGEST).fetchone()

    return work


def simulate(folder, turbines):
    """The last day is kept beside `data/`."""
    import polars as pl

    from gridvitals.demo import wind
    from gridvitals.demo.story import NOW

    story, is_old = wind.simulate(turbines), pl.col("ts") < NOW - timedelta(days=1)
    story.tables["alarms"].filter(~is_old).write_parquet(folder / "last_day.parquet")
    for name in ("alarms", "repairs"):
        story.tables[name] = story.tables[name].filter(is_old)
    story.write(folder, parquet=True)
    # Fewer visits make training quick, and scoring no quicker.
    (folder / "gridvitals.toml").write_text('[repairs]\nmax_visits = 300\nmodel = "bilstm"')
    return len(story.tables["alarms"])


def one_more_day(folder):
    gridvitals.build(folder, select=TABLES)
    (folder / "last_day.parquet").rename(folder / "data" / "alarms_last_day.parquet")
    return lambda: gridvitals.build(folder, select=TABLES)


def one_asset(folder):
    gridvitals.build(folder, select=["live.repair_recommendations"])
    with gridvitals.connect(folder) as connection:
        [(asset,)] = connection.sql("SELECT max(asset_id) FROM assets").fetchall()
        queries = {
            "view, ms": f"FROM live.repair_recommendations WHERE asset_id = '{asset}'",
            "macro, ms": f"FROM live.repair_recommendations_at('{asset}', build_as_of())",
        }
        assert all(len(connection.sql(query).fetchall()) == 3 for query in queries.values())
        return {
            name: 1000 * median(repeat(lambda q=query: connection.sql(q).fetchall(), number=1))
            for name, query in queries.items()
        }


def main() -> None:
    for turbines in SIZES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            alarms = measure(simulate, folder, turbines).result
            runs = {
                "gridvitals": measure(with_gridvitals, folder),
                "pandas, categories": measure(with_pandas, folder, True),
                "pandas, strings": measure(with_pandas, folder, False),
            }
            ours = runs["gridvitals"]
            assert all(run.result == ours.result for run in runs.values()), runs
            report(
                f"Sequences and floods of {alarms:,} simulated alarms",
                [
                    {
                        "method": method,
                        "seconds": run.seconds,
                        "peak MB": run.peak_mb,
                        "times ours": run.seconds / ours.seconds,
                    }
                    for method, run in runs.items()
                ],
            )
            update = {"one more day, s": measure(one_more_day, folder).seconds}
            report("An update, and one asset", [update | measure(one_asset, folder).result])
