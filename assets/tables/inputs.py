"""The six input tables."""

from functools import partial

from assets.declare import Asset
from warehouse.loading.load import load


def _input(name: str) -> Asset:
    return Asset(name, partial(load, name=name), "inputs", kind="load")


assets = _input("assets")
tags = _input("tags")
readings = _input("readings")
alarms = _input("alarms")
repairs = _input("repairs")
defects = _input("defects")
