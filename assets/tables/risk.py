"""Defect risk from the register."""

from assets.declare import asset, history, model, stored
from warehouse.build import Build
from warehouse.errors import NotEnoughData
from warehouse.models import registry
from warehouse.models.trained import Incumbent, Trained
from warehouse.settings.risk import TRAINING

_SOURCES = ("assets", "clean_assets", "defects", "repairs")


@asset("risk", ["assets"])
def clean_assets(build: Build) -> None:
    from warehouse import expressions
    from warehouse.risk.register import clean

    rows = clean(build.table("assets"), expressions.build_as_of(), build.started_at.year + 1)
    build.write("clean_assets", rows)


@model(
    "risk",
    _SOURCES,
    settings=TRAINING,
    writes=["internal.woe", "internal.risk_features", "internal.risk_gains"],
)
def defect_risk_model(build: Build, incumbent: Incumbent | None) -> Trained:
    """Weights of evidence and the learners of `defect_risk`, with their backtest."""
    if not build.value("SELECT count(*) FROM clean_assets"):
        raise NotEnoughData("Needs a register (assets) and dated defects.")
    from warehouse.risk.study import prepare

    study = prepare(build)  # it may find too little, before the learners' slow imports
    from warehouse.risk.training import train

    return train(build, study, incumbent)


@asset("risk", ["defect_risk_model", *_SOURCES], name="internal.risk_inputs")
def risk_inputs(build: Build) -> None:
    serving = registry.incumbent(build, "defect_risk")
    if not serving:
        build.write("internal.risk_inputs", "FROM internal.risk_inputs LIMIT 0")
        return
    from warehouse.risk import scoring

    build.write("internal.risk_inputs", scoring.inputs(build, serving))
    if lost := sorted(scoring.lost_columns(build, serving)):
        build.note(
            f"The register no longer has {', '.join(lost)}, which defect_risk now does without. "
            "Build with --retrain."
        )


@asset("risk", ["defect_risk_model", *_SOURCES], name="internal.risk_candidate", kind="view")
def risk_candidate(build: Build) -> None:
    """The bins of an asset that is not in the register, for `live.defect_risk_if`."""
    if not build.changes("defect_risk_model", "assets"):
        return
    rows = "SELECT model_version, bins FROM internal.risk_inputs LIMIT 0"
    if serving := registry.incumbent(build, "defect_risk"):
        from warehouse.risk.scoring import candidate

        rows = candidate(build, serving)
    build.define_macro(
        "internal.risk_candidate",
        f"CREATE OR REPLACE MACRO internal.risk_candidate(candidate) AS TABLE {rows}",
    )


defect_risk = stored("risk", "defect_risk")
defect_risk_history = history("risk", "defect_risk")
defect_risk_levels = stored("risk", "defect_risk_levels")


@asset("risk", ["defect_risk_model"], settings=["risk.level_weights"])
def level_weights(build: Build) -> None:
    from warehouse.risk.severity import weights

    serving = registry.incumbent(build, "defect_risk")
    build.write("level_weights", weights(build, serving.payload.meta["levels"] if serving else []))
