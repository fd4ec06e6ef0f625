"""The folder in GRIDVITALS_DIR as a code location: `dagster … -m gridvitals.code_location`."""

import os

import gridvitals

defs = gridvitals.definitions(os.environ.get("GRIDVITALS_DIR", "."))
