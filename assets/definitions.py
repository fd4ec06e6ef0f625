"""The graph as Dagster sees it.

The assets share one draft and are published together, so they are one multi-asset: Dagster hears
of a materialisation only after the publish, and its record never names what readers cannot see.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import dagster as dg

from assets import metadata, pipeline, runs
from assets.config import BuildConfig, Plant
from assets.graph import Graph
from warehouse.errors import UserError
from warehouse.storage.connection import open_published
from warehouse.storage.folder import Folder


class WarehouseAssets:
    """`prefix` goes before every key, to tell plants apart in one deployment."""

    def __init__(self, graph: Graph, prefix: str | None = None) -> None:
        self.graph = graph
        self.name = f"{prefix}_warehouse" if prefix else "warehouse"
        self.resource_key = f"{prefix}_plant" if prefix else "plant"
        start = [prefix] if prefix else []
        self.keys = {name: dg.AssetKey([*start, *name.split(".")]) for name in graph.assets}
        self.definition = self._define()

    def _define(self) -> dg.AssetsDefinition:
        specs = [
            dg.AssetSpec(
                self.keys[name],
                deps=[self.keys[parent] for parent in self.graph.parents[name]],
                description=self.graph.describe(name),
                group_name=asset.group,
                kinds={"python" if asset.kind == "model" else "duckdb"},
                metadata=metadata.of_definition(name),
                skippable=True,
            )
            for name, asset in self.graph.assets.items()
        ]
        checks = [
            dg.AssetCheckSpec(
                check.name, asset=self.keys[check.asset], description=check.description
            )
            for check in self.graph.checks
        ]

        @dg.multi_asset(
            name=self.name,
            specs=specs,
            check_specs=checks,
            can_subset=True,
            required_resource_keys={self.resource_key},
        )
        def warehouse(context: dg.AssetExecutionContext, config: BuildConfig) -> Iterator[Any]:
            plant: Plant = getattr(context.resources, self.resource_key)
            folder = Folder(plant.folder)
            selected = {
                name for name, key in self.keys.items() if key in context.selected_asset_keys
            }
            with runs.alive(context.instance, folder, context.run.run_id):
                request = config.request(folder, context.run.run_id)
                outcome = pipeline.run(folder, self.graph, selected, request)
                yield from self._report(context, folder, selected, outcome)
            if failures := list(outcome.failures.values()):
                raise UserError(
                    "\n".join(map(str, failures))
                    + "\nThe rest of the build was published; what failed keeps its last version."
                ) from failures[0]

        return warehouse

    def _report(
        self,
        context: dg.AssetExecutionContext,
        folder: Folder,
        selected: set[str],
        outcome: pipeline.Outcome,
    ) -> Iterator[Any]:
        """Tell Dagster all that is published and that it has not heard of.

        That includes the work of a run that was killed between its publish and its report.
        """
        recorded = metadata.recorded(context.instance, [self.keys[name] for name in selected])
        news = [
            name
            for name in self.graph.assets
            if name in selected - outcome.failures.keys()
            and (
                name in outcome.seconds
                or recorded.get(self.keys[name], {}).get("build_id") != outcome.marks[name].build_id
            )
        ]
        checks = [
            (check, key)
            for check in self.graph.checks
            for key in [dg.AssetCheckKey(self.keys[check.asset], check.name)]
            if key in context.selected_asset_check_keys
            and (check.asset in news or check.asset not in selected)
        ]
        if not news and not checks:
            return
        with closing(open_published(folder)) as published:
            for name in news:
                mark, key = outcome.marks[name], self.keys[name]
                facts = metadata.of_result(
                    published, self.graph.assets[name], recorded.get(key, {})
                )
                facts |= {"build_id": mark.build_id}
                if name in outcome.seconds:
                    facts["seconds"] = round(outcome.seconds[name], 3)
                version = dg.DataVersion(str(mark.data_version))
                yield dg.MaterializeResult(asset_key=key, metadata=facts, data_version=version)
            for check, check_key in checks:
                yield metadata.of_check(published, check, check_key)
