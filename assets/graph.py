"""All assets in the order in which they run, with their lineage."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from pkgutil import iter_modules

from assets import tables
from assets.declare import Asset, Check, Group
from warehouse.errors import UserError, suggestion
from warehouse.schema import TABLES
from warehouse.storage.folder import Folder
from warehouse.user_views import user_views
from warehouse.views import View, shipped_views


class Graph:
    def __init__(self, folder: Folder) -> None:
        declared = [
            value
            for module in iter_modules(tables.__path__, f"{tables.__name__}.")
            for value in vars(import_module(module.name)).values()
        ]
        self.checks = [value for value in declared if isinstance(value, Check)]
        views = [view_asset(view, "decisions") for view in shipped_views()]
        assets = {a.name: a for a in (*declared, *views) if isinstance(a, Asset)}
        for own in user_views(folder, taken={*assets, *TABLES}):
            assets[own.name] = view_asset(own, "yours")
        self.parents = {
            asset.name: sorted(
                other.name
                for other in assets.values()
                if other is not asset and {other.name, *other.writes} & set(asset.deps)
            )
            for asset in assets.values()
        }
        try:
            order = list(TopologicalSorter(self.parents).static_order())
        except CycleError as error:
            raise UserError(f"Views depend on each other: {' → '.join(error.args[1])}") from None
        order.sort(key=lambda name: assets[name].kind != "load")
        self.assets = {name: assets[name] for name in order}
        for view in sorted(views, key=lambda view: order.index(view.name)):
            self.assets[view.name] = replace(view, group=self._group_of(view))

    def seen_through_views(self, asset: Asset) -> tuple[frozenset[str], frozenset[str]]:
        """The relations and the settings on which an asset's result depends."""
        inputs, settings = set(asset.deps), set(asset.settings)
        for parent in (self.assets[name] for name in self.parents[asset.name]):
            if parent.kind == "view":
                further_inputs, further_settings = self.seen_through_views(parent)
                inputs |= further_inputs
                settings |= further_settings
        return frozenset(inputs), frozenset(settings)

    def with_ancestors(self, names: Iterable[str]) -> set[str]:
        found: set[str] = set()
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            if name not in self.assets:
                raise UserError(f'There is no asset "{name}".{suggestion(name, self.assets)}')
            if name not in found:
                found.add(name)
                waiting += self.parents[name]
        return found

    def describe(self, name: str) -> str:
        return TABLES[name].description if name in TABLES else self.assets[name].description

    def _group_of(self, view: Asset) -> Group:
        """A shipped view joins the one part of the product that it reads from."""
        groups = Counter(self.assets[name].group for name in self.parents[view.name])
        if len(groups) > 1:
            del groups["inputs"]
        if set(view.deps) & {"internal.model_versions"} or "upkeep" in groups:
            return "upkeep"
        if "repairs" in groups:
            del groups["alarms"]
        return next(iter(groups)) if len(groups) == 1 else view.group


def view_asset(view: View, group: Group) -> Asset:
    return Asset(
        view.name,
        view.create,
        group,
        sorted(view.reads),
        sorted(view.settings),
        "view",
        description=view.description,
        source=view.text,
    )
