"""Recording trained versions, and choosing the one that serves."""

import json
from dataclasses import astuple
from datetime import UTC, datetime
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from math import isfinite

from warehouse.build import Build
from warehouse.models.trained import Incumbent, Trained
from warehouse.quoting import literal, qualified
from warehouse.schema import TABLES
from warehouse.storage import catalog
from warehouse.storage.connection import read_payload

_LIBRARIES = ("gridvitals", "duckdb", "numpy", "scikit-learn", "torch", "xgboost", "xgboost-cpu")


def choose(build: Build, model: str, settings: str) -> str | None:
    """Of the versions that fit the settings and `as_of`, serve the pinned or else the newest."""
    fitting = build.query(
        """SELECT model_version FROM internal.model_versions
           WHERE model = ? AND (is_pinned OR is_accepted) AND settings = ? AND data_end <= ?
           ORDER BY is_pinned DESC, data_end DESC, trained_at DESC LIMIT 1""",
        [model, settings, build.as_of],
    )
    chosen = fitting[0][0] if fitting else None
    if chosen != serving(build, model):
        build.query(
            """UPDATE internal.model_versions
               SET is_serving = model_version IS NOT DISTINCT FROM ? WHERE model = ?""",
            [chosen, model],
        )
        define_serving_version(build)
        build.log.record(f"{model}_model")
        build.log.record("internal.model_versions")
    return chosen


def serving(build: Build, model: str) -> str | None:
    return build.value(f"SELECT serving_version({literal(model)})")


def incumbent(build: Build, model: str) -> Incumbent | None:
    """The serving version of a model, for Python code that needs more than its SQL function."""
    from udfs.payload import Payload

    chosen = serving(build, model)
    if chosen is None:
        return None
    data_end = build.value(
        "SELECT data_end FROM internal.model_versions WHERE model_version = ?", [chosen]
    )
    return Incumbent(chosen, Payload.from_bytes(read_payload(build.connection, chosen)), data_end)


def define_serving_version(build: Build) -> None:
    """`serving_version('defect_risk')` is a constant, so that filters on it reach the scan."""
    rows = build.query("SELECT model, model_version FROM internal.model_versions WHERE is_serving")
    cases = "".join(f"WHEN {literal(model)} THEN {literal(id_)} " for model, id_ in rows)
    build.connection.execute(
        f"""CREATE OR REPLACE MACRO serving_version(name) AS
            CASE name {cases} WHEN '' THEN NULL::VARCHAR END"""
    )


def add(build: Build, model: str, trained: Trained, settings: str, seconds: float) -> None:
    """Record a version with its metrics and tables, and whether it may serve."""
    payload = trained.payload.to_bytes()
    identity = f"{model} {settings} {build.as_of.isoformat()}".encode()
    id_ = sha256(identity + payload).hexdigest()[:12]
    if build.query("SELECT 1 FROM internal.model_versions WHERE model_version = ?", [id_]):
        return
    is_accepted, verdict = _judge(trained, has_incumbent=bool(serving(build, model)))
    for name, rows in trained.tables.items():
        versioned = f"SELECT *, {literal(id_)} AS model_version FROM ({build.to_sql(rows)})"
        build.query(f"INSERT INTO {qualified(name)} {catalog.conform(TABLES[name], versioned)}")
    build.query("INSERT INTO internal.model_payloads VALUES (?, ?)", [id_, payload])
    for metric in trained.metrics:
        name, value, baseline, baseline_value, split, subject, n = astuple(metric)
        build.query(
            "INSERT INTO internal.model_scores VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                id_,
                subject,
                split,
                name,
                _number(value),
                baseline,
                _number(baseline_value),
                _number(n),
            ],
        )
    row = {
        "model": model,
        "model_version": id_,
        "algorithm": trained.algorithm,
        "note": trained.note,
        "verdict": verdict,
        "trained_at": datetime.now(UTC),
        "data_start": trained.data_start,
        "data_end": build.as_of,
        "settings": settings,
        "parameters": json.dumps(trained.parameters),
        "seed": build.settings.seed,
        "libraries": json.dumps(_library_versions()),
        "train_seconds": seconds,
        "is_accepted": is_accepted,
        "is_pinned": False,
        "is_serving": False,
    }
    slots = ", ".join("?" * len(row))
    build.query(
        f"INSERT INTO internal.model_versions ({', '.join(row)}) VALUES ({slots})", row.values()
    )
    build.log.record("internal.model_versions")


def set_problem(build: Build, model: str, status: str | None, note: str | None = None) -> None:
    """Record why the last training gave no version, or with None that it gave one."""
    where = f"FROM internal.model_problems WHERE model = {literal(model)}"
    wanted = [(status, note)] if status else []
    if build.query(f"SELECT status, note {where}") != wanted:
        build.query(f"DELETE {where}")
        if status:
            build.query(
                "INSERT INTO internal.model_problems VALUES (?, ?, ?)", [model, status, note]
            )
        build.log.record("internal.model_problems")


def _judge(trained: Trained, *, has_incumbent: bool) -> tuple[bool, str | None]:
    duel = trained.duel
    if duel is None:
        untried = "Not compared: no outcome is newer than what the serving version learned from."
        return True, untried if has_incumbent else None
    is_accepted = bool(duel.loss <= duel.incumbent_loss)
    outcome = "No worse than" if is_accepted else "Worse than"
    return is_accepted, (
        f"{outcome} the serving version on held-back data: {duel.measure} "
        f"{duel.loss:.4g} against {duel.incumbent_loss:.4g}."
    )


def _number(value: float | None) -> float | None:
    return float(value) if value is not None and isfinite(value) else None


def _library_versions() -> dict[str, str]:
    versions = {}
    for library in _LIBRARIES:
        try:
            versions[library] = version(library)
        except PackageNotFoundError:
            continue
    return versions
