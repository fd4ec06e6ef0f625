"""A `[[source]]` entry: which files feed which table, and how."""

from typing import Literal

from warehouse.settings.section import Section


class Source(Section):
    table: Literal["assets", "tags", "readings", "alarms", "repairs", "defects"]
    """The input table that the files feed."""
    path: str
    """A file or a glob pattern, relative to the folder."""
