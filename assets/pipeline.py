"""Running the selected assets on one draft, each only if something that it reads has changed."""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from hashlib import sha256

from assets.declare import Asset
from assets.graph import Graph
from warehouse.build import Build, Request, Turn
from warehouse.drafting import RELEASE, drafting
from warehouse.models.upkeep import TrainingFailed
from warehouse.quoting import literal
from warehouse.storage.changes import Mark
from warehouse.storage.folder import Folder

log = logging.getLogger("gridvitals")


@dataclass
class Outcome:
    seconds: dict[str, float] = field(default_factory=dict)
    """The assets that ran, with the time that each took."""
    failures: dict[str, TrainingFailed] = field(default_factory=dict)


def run(folder: Folder, graph: Graph, selected: Collection[str], request: Request) -> Outcome:
    """Bring the selected assets up to date and publish them together."""
    outcome = Outcome()
    with drafting(folder, request) as build:
        for name in build.log.marks.keys() - graph.assets.keys():
            del build.log.marks[name]
        for asset in graph.assets.values():
            if asset.name in selected:
                _update(build, graph, asset, outcome)
        if any(graph.assets[name].kind != "load" for name in outcome.seconds):
            build.log.record("builds")
    return outcome


def _update(build: Build, graph: Graph, asset: Asset, outcome: Outcome) -> None:
    inputs, settings = graph.seen_through_views(asset)
    recipe = sha256(
        f"{RELEASE} {build.settings.pick(settings)} {asset.source}".encode()
    ).hexdigest()
    mark = build.log.marks.get(asset.name)
    build.turn = Turn(asset.name, inputs, mark if mark and mark.recipe == recipe else None)
    as_of = None if asset.kind == "load" else build.as_of
    if asset.kind == "load" or (asset.learns and build.request.retrain) or build.changes():
        log.info("%s", asset.name)
        started, changes_before = time.perf_counter(), build.log.newest
        build.query(f"DELETE FROM build_notes WHERE name = {literal(asset.name)}")
        try:
            asset.run(build)
        except TrainingFailed as failure:
            outcome.failures[asset.name] = failure
            return
        if asset.kind != "load" or build.log.newest > changes_before or not build.turn.mark:
            outcome.seconds[asset.name] = time.perf_counter() - started
    build.log.marks[asset.name] = Mark(build.log.newest, recipe, as_of)
