"""The graph as Dagster sees it.

The assets share one draft and are published together, so they are one multi-asset: Dagster hears
of a materialisation only after the publish, and its record never names what readers cannot see.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import dagster as dg

from assets import metadata, pipeline
from assets.graph import Graph
from warehouse.build import Request
from warehouse.clock import parse_time
from warehouse.errors import UserError
from warehouse.settings import read_settings
from warehouse.storage.connection import open_published
from warehouse.storage.folder import Folder
from warehouse.storage.scope import Scope

OP_NAME = "warehouse"


class Plant(dg.ConfigurableResource):
    """The folder that holds a plant's exports and its warehouse."""

    folder: str


class BuildConfig(dg.Config):
    as_of: str | None = None
    retrain: bool = False
    recompute_from: str | None = None
    recompute_to: str | None = None


def key_of(name: str) -> dg.AssetKey:
    return dg.AssetKey(name.split("."))


def warehouse_assets(graph: Graph) -> dg.AssetsDefinition:
    specs = [
        dg.AssetSpec(
            key_of(name),
            deps=[key_of(parent) for parent in graph.parents[name]],
            description=graph.describe(name),
            group_name=asset.group,
            kinds={"python" if asset.kind == "model" else "duckdb"},
            metadata=metadata.of_definition(name),
            skippable=True,
        )
        for name, asset in graph.assets.items()
    ]
    checks = [
        dg.AssetCheckSpec(check.name, asset=key_of(check.asset), description=check.description)
        for check in graph.checks
    ]

    @dg.multi_asset(name=OP_NAME, specs=specs, check_specs=checks, can_subset=True)
    def warehouse(
        context: dg.AssetExecutionContext, config: BuildConfig, plant: Plant
    ) -> Iterator[Any]:
        folder = Folder(plant.folder)
        selected = {".".join(key.path) for key in context.selected_asset_keys}
        request = _request(config, folder, context.run.run_id)
        outcome = pipeline.run(folder, graph, selected, request)
        with closing(open_published(folder)) as published:
            for name, seconds in outcome.seconds.items():
                facts = metadata.of_result(published, graph.assets[name], seconds)
                yield dg.MaterializeResult(asset_key=key_of(name), metadata=facts)
            for check in graph.checks:
                key = dg.AssetCheckKey(key_of(check.asset), check.name)
                is_due = check.asset in outcome.seconds or check.asset not in selected
                if key in context.selected_asset_check_keys and is_due:
                    yield metadata.of_check(published, check, key)
        if outcome.failures:
            causes = "\n".join(str(failure) for failure in outcome.failures.values())
            raise UserError(
                f"{causes}\nThe rest of the build was published; earlier versions keep serving."
            ) from next(iter(outcome.failures.values()))

    return warehouse


def _request(config: BuildConfig, folder: Folder, run_id: str) -> Request:
    zone = read_settings(folder.settings).timezone
    as_of, start, end = (
        parse_time(text, zone) if text else None
        for text in (config.as_of, config.recompute_from, config.recompute_to)
    )
    if start and end and start >= end:
        raise UserError("The period to recompute must start before it ends.")
    return Request(as_of, config.retrain, Scope(None, start, end) if start or end else None, run_id)
