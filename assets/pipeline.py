"""Running the selected assets on one draft, each only if something that it reads has changed."""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from hashlib import sha256

from assets.declare import Asset
from assets.graph import Graph
from warehouse import user_views
from warehouse.build import Build, Request, Turn
from warehouse.drafting import drafting
from warehouse.errors import AssetFailed
from warehouse.models import pinning
from warehouse.quoting import literal
from warehouse.release import code_digest
from warehouse.storage.changes import Mark
from warehouse.storage.folder import Folder

log = logging.getLogger("gridvitals")


@dataclass
class Outcome:
    seconds: dict[str, float] = field(default_factory=dict)
    """The assets that ran, with the time that each took."""
    failures: dict[str, AssetFailed] = field(default_factory=dict)
    marks: dict[str, Mark] = field(default_factory=dict)
    """Where every asset stands in the published warehouse."""


def run(folder: Folder, graph: Graph, selected: Collection[str], request: Request) -> Outcome:
    """Bring the selected assets up to date and publish them together."""
    outcome = Outcome()
    with drafting(folder, request) as build:
        build.check_engine()
        outcome.marks = build.log.marks
        _forget_removed(build, graph)
        models = [a.name.removesuffix("_model") for a in graph.assets.values() if a.kind == "model"]
        repinned = {f"{model}_model" for model in pinning.affected_models(build, models)}
        for asset in graph.assets.values():
            if asset.name in selected:
                _update(build, graph, asset, asset.name in repinned, outcome)
        if outcome.seconds or outcome.failures:
            build.log.record("builds")
    return outcome


def _forget_removed(build: Build, graph: Graph) -> None:
    user_views.drop_removed(build, graph.assets)
    for name in build.log.marks.keys() - graph.assets.keys():
        del build.log.marks[name]
    for (name,) in build.query("SELECT DISTINCT name FROM build_notes"):
        if name not in graph.assets:
            _clear_notes(build, name)
            build.log.record("build_notes")


def _update(build: Build, graph: Graph, asset: Asset, is_forced: bool, outcome: Outcome) -> None:
    inputs, settings = graph.seen_through_views(asset)
    recipe = sha256(
        f"{code_digest()} {build.settings.pick(settings)} {asset.source}".encode()
    ).hexdigest()
    last = build.log.marks.get(asset.name)
    mark = last if last and last.recipe == recipe else None
    build.turn = Turn(asset.name, inputs, mark)
    is_load = asset.kind == "load"
    as_of = None if is_load else build.as_of
    is_forced = is_forced or is_load or (asset.learns and build.request.retrain)
    started, seen = time.perf_counter(), build.log.newest
    if mark is None or is_forced or build.changes():
        log.info("%s", asset.name)
        notes = _clear_notes(build, asset.name)
        try:
            asset.run(build)
        except AssetFailed as failure:
            outcome.failures[asset.name] = failure
            if last and asset.kind == "view":  # so that undoing the edit counts as a change
                build.log.marks[asset.name] = replace(last, recipe="")
            return
        is_changed = build.log.newest > seen
        # A load or a model that only looked, and kept what it had, is no materialisation.
        has_worked = is_changed or asset.kind not in ("load", "model")
        if mark is None or has_worked or notes != _notes(build, asset.name):
            outcome.seconds[asset.name] = time.perf_counter() - started
            is_same = not is_changed and asset.kind != "view"
            version = last.data_version if last and is_same else build.log.newest
            mark = Mark(seen, recipe, as_of, build.build_id, version)
    build.log.marks[asset.name] = replace(mark, change_id=build.log.newest, as_of=as_of)


def _notes(build: Build, name: str) -> set[tuple[str]]:
    return set(build.query(f"SELECT note FROM build_notes WHERE name = {literal(name)}"))


def _clear_notes(build: Build, name: str) -> set[tuple[str]]:
    return set(build.query(f"DELETE FROM build_notes WHERE name = {literal(name)} RETURNING note"))
