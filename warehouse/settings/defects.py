"""The settings of the defect model, part of the `[condition]` section."""

from pydantic import Field

from warehouse.settings.section import Section


class DefectSettings(Section):
    lead_hours: float | None = Field(None, gt=0)
    """How long before a defect a warning counts as right."""
