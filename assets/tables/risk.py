"""Defect risk from the register."""

from assets.declare import asset, history, model
from warehouse import predictions
from warehouse.build import Build
from warehouse.errors import NotEnoughData
from warehouse.models import registry
from warehouse.models.trained import Incumbent, Trained
from warehouse.risk import upkeep
from warehouse.settings.risk import TRAINING

_SOURCES = ("assets", "clean_assets", "defects", "repairs")


@asset("risk", ["assets"])
def clean_assets(build: Build) -> None:
    if not upkeep.has_news(build) and not upkeep.has_service_changed(build):
        return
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
    from warehouse.risk.study import studying

    with studying(build) as study:  # it may find too little, before the learners' slow imports
        from warehouse.risk.training import train

        return train(build, study, incumbent)


@asset("risk", ["clean_assets", "defects", "repairs"], name="internal.risk_day")
def risk_day(build: Build) -> None:
    build.write("internal.risk_day", upkeep.DAY)


@asset(
    "risk",
    ["defect_risk_model", "assets"],
    name="internal.risk_queries",
    writes=["internal.risk_peers_now", "internal.risk_inputs_now", "internal.risk_candidate"],
)
def risk_queries(build: Build) -> None:
    """The serving model's features as macros, compiled once per model and register."""
    if not upkeep.has_news(build):
        return
    peers, inputs = "FROM internal.risk_peers LIMIT 0", "FROM internal.risk_inputs LIMIT 0"
    candidate = inputs
    if serving := registry.incumbent(build, "defect_risk"):
        from warehouse.risk import scoring, what_if

        peers = build.to_sql(scoring.peers(build, serving))
        inputs, candidate = scoring.inputs(build, serving), what_if.candidate(build, serving)
    for name, parameter, rows in (
        ("internal.risk_peers_now", "", peers),
        ("internal.risk_inputs_now", "", inputs),
        ("internal.risk_candidate", "candidate", candidate),
    ):
        build.define_macro(name, f"CREATE OR REPLACE MACRO {name}({parameter}) AS TABLE {rows}")


@asset(
    "risk",
    ["internal.risk_inputs_now", "internal.risk_day", *_SOURCES],
    name="internal.risk_inputs",
    writes=["internal.risk_peers"],
)
def risk_inputs(build: Build) -> None:
    if upkeep.has_news(build):
        build.write("internal.risk_peers", "FROM internal.risk_peers_now()")
        build.write("internal.risk_inputs", "FROM internal.risk_inputs_now()")
    if lost := sorted(upkeep.lost_columns(build)):
        build.note(
            f"The register no longer has {', '.join(lost)}, which defect_risk now does without. "
            "Build with --retrain."
        )


@asset("risk", ["live.defect_risk"])
def defect_risk(build: Build) -> None:
    upkeep.store_risk(build)


defect_risk_history = history("risk", "defect_risk")


@asset("risk", ["live.defect_risk_levels"])
def defect_risk_levels(build: Build) -> None:
    if upkeep.has_news(build, "internal.risk_inputs"):
        predictions.store(build, "defect_risk_levels")


@asset("risk", ["defect_risk_model"], settings=["risk.level_weights"])
def level_weights(build: Build) -> None:
    from warehouse.risk.severity import weights

    serving = registry.incumbent(build, "defect_risk")
    build.write("level_weights", weights(build, serving.payload.meta["levels"] if serving else []))
