"""The `[repairs]` section."""

from pydantic import PositiveFloat

from warehouse.settings.section import Section


class RepairSettings(Section):
    window_days: PositiveFloat = 20
    """How long before a repair an alarm can point to it."""
