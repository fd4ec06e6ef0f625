"""The `[worklist]` section."""

from pydantic import Field

from warehouse.settings.section import Section


class WorklistSettings(Section):
    inspect_share: float = Field(0.05, gt=0, le=1)
    """Share of the register that there is budget to inspect."""
