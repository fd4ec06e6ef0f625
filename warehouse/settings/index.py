"""The settings of the condition index, part of the `[condition]` section."""

from pydantic import Field

from warehouse.settings.section import Section


class IndexSettings(Section):
    tolerance: float = Field(0.1, ge=0, lt=1)
    """δ: the share of the way from nominal to a limit within which the index stays 1."""
