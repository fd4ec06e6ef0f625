"""Defect risk on a simulated register of 660,000 assets: WOE, training and scoring."""

import json
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import gridvitals
from benchmarks.harness import SCALE, command, measure, report

SIZES = [max(3000, int(n * SCALE)) for n in (66_000, 660_000)]
RECIPE_ASSETS = SIZES[1] // 22
"""The paper's recipe is timed on this many, and its time is scaled up in proportion."""
SOME_ASSET = "EQ-000100"


def simulate(folder, n):
    """A folder with the register loaded and nothing trained."""
    from gridvitals.demo import register

    register.simulate(n).write(folder, parquet=True)
    gridvitals.build(folder, select=["assets", "defects", "repairs"])


def beside(runs, **labels):
    ours = next(iter(runs.values()))
    return [
        labels
        | {"method": name, "seconds": run.seconds, "peak MB": round(run.peak_mb)}
        | {"times ours": round(run.seconds / ours.seconds, 1)}
        for name, run in runs.items()
    ]


def woe_cases(n, is_all_text):
    """24 features, a fold, and whether the asset has had a defect in the last year."""
    import polars as pl

    from gridvitals.demo import register, story

    assets, defects = register.simulate(n).tables.values()
    recent = defects.filter(pl.col("ts").dt.offset_by("1y") > story.NOW)["asset_id"]
    columns = []
    for values in assets.drop("asset_id", "retired_on"):
        if values.dtype != pl.String:
            values = values.to_physical().cast(float)
            if is_all_text:
                values = "class " + (values.rank("min") * 16 // n).cast(pl.String)
        columns.append(values.alias(f"x{len(columns)}"))
    return pl.DataFrame(columns).with_columns(
        outcome=assets["asset_id"].is_in(recent.implode()).cast(pl.Int8),
        fold=(pl.int_range(n) % 3).cast(pl.Int8),
    )


def woe_with_gridvitals(folder, n, is_all_text):
    """From a table in DuckDB to each row's WOE from the other folds, as training does it."""
    import polars as pl

    from warehouse.build import Request
    from warehouse.drafting import drafting
    from warehouse.risk import weighing
    from warehouse.risk.features import Feature
    from warehouse.risk.study import Study
    from warehouse.storage.folder import Folder

    rows = woe_cases(n, is_all_text).with_columns(
        snapshot=0, is_test=False, draw=np.random.default_rng(0).random(n)
    )
    kinds = ["category" if kind == pl.String else "number" for kind in rows.dtypes[:24]]
    features = {k: Feature(f"x{k}", kind) for k, kind in enumerate(kinds)}
    draft = drafting(Folder(folder), Request())
    build = draft.__enter__()
    cases = build.stage("risk_cases", rows.to_arrow())
    build.fetch(cases.limit(1))  # Ibis imports its compiler on first use
    study = Study(cases, features, {}, [], None, {k: {} for k in features})

    def work(keeps_the_draft=draft):
        made, binned = weighing.cut(build, study, cases)
        evidence = weighing.tally(build, study, made, binned)[2]
        found = build.fetch("FROM risk_binned")
        fold = found["fold"].to_numpy().astype(np.int32)
        encoded = []
        for k in features:
            table = evidence.woe[0, :, evidence.span(k)]
            encoded.append(table.take(fold * table.shape[1] + found[f"x{k}"].to_numpy()))
        return float(np.abs(encoded[0]).mean())

    return work


def woe_with_sklearn(n, is_all_text):
    from scipy.special import logit
    from sklearn.model_selection import PredefinedSplit
    from sklearn.preprocessing import TargetEncoder

    rows = woe_cases(n, is_all_text).to_pandas()
    labels, fold = rows.pop("outcome").to_numpy(), rows.pop("fold").to_numpy()
    rates = np.array([labels[fold != k].mean() for k in range(3)])[fold]

    def work():
        for name in rows.select_dtypes("number"):
            edges = np.unique(rows[name][:50_000].quantile(np.arange(1, 16) / 16))
            rows[name] = np.where(rows[name].isna(), -1, np.searchsorted(edges, rows[name]))
        # With this smoothing, its rates in log odds are our WOE.
        encoder = TargetEncoder(smooth=1 / labels.mean(), cv=PredefinedSplit(fold))
        encoded = encoder.fit_transform(rows, labels)
        return float(np.abs(logit(encoded[:, 0]) - logit(rates)).mean())

    return work


def woe() -> None:
    rows = []
    for n, is_all_text in [(SIZES[0], True), (SIZES[1], True), (SIZES[1], False)]:
        with tempfile.TemporaryDirectory() as folder:
            runs = {
                "gridvitals": measure(woe_with_gridvitals, folder, n, is_all_text),
                "TargetEncoder": measure(woe_with_sklearn, n, is_all_text),
            }
        np.testing.assert_allclose(*(run.result for run in runs.values()), rtol=1e-3)
        shape = "24 text" if is_all_text else "text, numbers, dates"
        rows += beside(runs, assets=f"{n:,}", features=shape)
    report("Cross-fitted WOE in three folds, binning included", rows)


def train_with_recipe(folder, n):
    """Learn from one year of `n` assets. The result is the average precision in the next year."""
    import pandas as pd
    from sklearn.metrics import average_precision_score

    from benchmarks.risk_recipe import OCCURRENCE, Recipe, described

    assets, defects = (
        pd.read_parquet(next(folder.glob(f"data/{name}*"))) for name in ("assets", "defects")
    )
    for name in ("commissioned_on", "retired_on", "produced_on"):
        assets[name] = pd.to_datetime(assets[name], utc=True)
    year = pd.Timedelta(days=365)

    def snapshot(fleet, years_ago):
        day = defects["ts"].max() - years_ago * year
        fleet = fleet[~(fleet["commissioned_on"] > day) & ~(fleet["retired_on"] <= day)]
        struck = defects.loc[defects["ts"].between(day, day + year, "right"), "asset_id"]
        return described(fleet, day), fleet["asset_id"].isin(struck)

    started = time.perf_counter()
    recipe = Recipe(*snapshot(assets[:n], 2), OCCURRENCE)
    seconds = time.perf_counter() - started
    rows, labels = snapshot(assets[: SIZES[0]], 1)
    return seconds, average_precision_score(labels, recipe.probability(rows))


def training(folders) -> None:
    peer = measure(train_with_recipe, folders[SIZES[1]], RECIPE_ASSETS)
    seconds, precision = peer.result
    rows = [
        {"method": "paper's recipe", "assets": f"{RECIPE_ASSETS:,}", "seconds": seconds}
        | {"peak MB": round(peer.peak_mb), "average precision": precision}
    ]
    for n, folder in folders.items():
        ours = command("build", folder, "--select", "defect_risk_model")
        with gridvitals.connect(folder) as connection:
            [(precision,)] = connection.sql(
                """SELECT value FROM internal.model_scores
                   WHERE metric = 'average_precision' AND split = 'time'"""
            ).fetchall()
        rows.append(
            {"method": "gridvitals", "assets": f"{n:,}", "seconds": ours.seconds}
            | {"peak MB": round(ours.peak_mb), "average precision": precision}
            | {"the recipe, scaled, times ours": seconds * n / RECIPE_ASSETS / ours.seconds}
        )
    report("Training: the whole command, with both backtests and the levels", rows)


def serve_papers_forest(folder):
    """Put a scikit-learn forest in the served model's place, and keep it for the peers."""
    import joblib
    from skl2onnx import to_onnx

    from udfs.calibration import Platt
    from udfs.risk import encoding, fitting, learners
    from udfs.risk.classifier import Classifier
    from udfs.risk.model import RiskModel
    from warehouse.build import Request
    from warehouse.drafting import drafting
    from warehouse.models import registry
    from warehouse.risk import leaks, study, weighing
    from warehouse.storage.folder import Folder

    with drafting(Folder(folder), Request()) as build, study.studying(build) as whole:
        kept, _ = leaks.without_leaks(build, whole)
        weighed = weighing.weigh(build, kept, kept.cases.mutate(is_test=False), 20_000)
        [task] = fitting.paper_tasks(weighed.evidence, weighed.training, [0], fitting.Recipe())
        forest = learners.paper_forest(replace(task, forest_size=(110, 15)))
        columns = [encoding.weights(weighed.evidence, k, 0) for k in range(len(kept.features))]
        encode = encoding.Encoding.of(columns)
        served = Classifier("paper_forest", ((encode, learners.compact(forest)),), Platt())
        model = RiskModel.from_payload(registry.incumbent(build, "defect_risk").payload)
        payload = replace(model, occurrence=served).to_payload().to_bytes()
        build.query("UPDATE internal.model_payloads SET payload = ?", [payload])
        build.log.record("defect_risk_model")
    joblib.dump((encode, forest), folder / "forest.joblib")
    graph = to_onnx(forest, task.rows[:1], options={"zipmap": False})
    (folder / "forest.onnx").write_bytes(graph.SerializeToString())


def score_live(folder, columns="probability"):
    connection = gridvitals.connect(folder)
    query = f"SELECT asset_id, {columns} FROM live.defect_risk"
    connection.sql(f"{query} LIMIT 1").fetchall()  # loads the model, as the peers' set-up does
    return lambda: connection.sql(query).to_arrow_table()["probability"].to_numpy()


def score_exported(folder):
    import joblib

    (encode, forest), connection = joblib.load(folder / "forest.joblib"), gridvitals.connect(folder)

    def work():
        rows = connection.sql("SELECT asset_id, bins FROM internal.risk_inputs").to_arrow_table()
        bins = rows["bins"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
        return forest.predict_proba(np.ascontiguousarray(encode(bins)))[:, 1]

    return work


def score_with_onnx(folder):
    import joblib
    import onnxruntime
    import pyarrow as pa

    encode, connection = joblib.load(folder / "forest.joblib")[0], gridvitals.connect(folder)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # DuckDB calls it from a thread per core
    session = onnxruntime.InferenceSession(folder / "forest.onnx", options)

    def score(lists):
        bins = lists.combine_chunks().flatten().to_numpy().reshape(len(lists), -1)
        inputs = {"X": np.ascontiguousarray(encode(bins))}
        return pa.array(session.run(["probabilities"], inputs)[0][:, 1].astype(float))

    connection.create_function("onnx", score, ["USMALLINT[]"], "DOUBLE", type="arrow")
    query = "SELECT asset_id, onnx(bins) AS probability FROM internal.risk_inputs"
    return lambda: connection.sql(query).to_arrow_table()["probability"].to_numpy()


def one_asset(folder):
    """Milliseconds, warm: the median of nine."""
    candidate = json.dumps({"manufacturer": "Corvane Electric", "commissioned_on": "1990-01-01"})
    queries = {
        "one asset, ms": f"FROM live.defect_risk WHERE asset_id = '{SOME_ASSET}'",
        "what-if, ms": f"FROM live.defect_risk_if('{candidate}')",
    }
    with gridvitals.connect(folder) as connection:

        def milliseconds(query):
            started = time.perf_counter()
            [_] = connection.sql(query).fetchall()
            return 1000 * (time.perf_counter() - started)

        return {
            name: float(np.median([milliseconds(query) for _ in range(9)]))
            for name, query in queries.items()
        }


def default_scoring(folders) -> None:
    rows = []
    for n, folder in folders.items():
        gridvitals.build(folder, select=["live.defect_risk", "live.defect_risk_if"])
        query = f"SELECT probability FROM live.defect_risk WHERE asset_id = '{SOME_ASSET}'"
        rows.append(
            {
                "assets": f"{n:,}",
                "all probabilities, s": measure(score_live, folder).seconds,
                "with levels and reasons, s": measure(
                    score_live, folder, "probability, level, reasons"
                ).seconds,
                **measure(one_asset, folder).result,
                "one asset by gridvitals sql, s": command("sql", folder, query).seconds,
            }
        )
    report("The default model through the live view", rows)


def forest_scoring(folders) -> None:
    rows = []
    for n, built in folders.items():
        folder = Path(shutil.copytree(built, built.with_suffix(".forest"), dirs_exist_ok=True))
        measure(serve_papers_forest, folder)
        runs = {
            "live.defect_risk": measure(score_live, folder),
            "export, then scikit-learn": measure(score_exported, folder),
            "ONNX Runtime as a UDF": measure(score_with_onnx, folder),
        }
        for run in runs.values():  # ours keeps a share of votes off 0 and 1
            np.testing.assert_allclose(run.result, runs["live.defect_risk"].result, atol=1.1e-3)
        rows += beside(runs, assets=f"{n:,}")
    report("Scoring with the paper's forest of 110 fully grown trees", rows)


def main() -> None:
    woe()
    with tempfile.TemporaryDirectory() as name:
        folders = {n: Path(name, str(n)) for n in SIZES}
        for n, folder in folders.items():
            measure(simulate, folder, n)
        training(folders)
        default_scoring(folders)
        forest_scoring(folders)
