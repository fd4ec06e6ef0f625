"""The six input tables, and the account of their files."""

from functools import partial

from assets.declare import Asset, Check
from warehouse.loading import report
from warehouse.loading.load import load
from warehouse.schema.loading import FILES, REJECTS, SHADOWS


def _input(name: str) -> Asset:
    writes = (SHADOWS[name].name, FILES.name, REJECTS.name)
    return Asset(name, partial(load, name=name), "inputs", kind="load", writes=writes)


assets = _input("assets")
tags = _input("tags")
readings = _input("readings")
alarms = _input("alarms")
repairs = _input("repairs")
defects = _input("defects")

load_files = Asset("load_files", report.load_files, "inputs", [FILES.name], kind="load")
load_rejects = Asset(
    "load_rejects",
    report.load_rejects,
    "inputs",
    [REJECTS.name, *(shadow.name for shadow in SHADOWS.values())],
    kind="view",
)
unregistered_assets = Asset(
    "unregistered_assets",
    report.unregistered_assets,
    "inputs",
    ["assets", "alarms", "repairs", "defects"],
)

every_file_is_used = Check(
    "load_files",
    "every_file_is_used",
    "Every file and sheet feeds a table.",
    "SELECT DISTINCT path FROM load_files WHERE status = 'unused' ORDER BY path",
)
events_are_registered = Check(
    "unregistered_assets",
    "events_are_registered",
    "Every event's asset is in the register.",
    "SELECT DISTINCT asset_id FROM unregistered_assets ORDER BY asset_id",
)
