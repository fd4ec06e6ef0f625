"""The `[alarms]` section."""

from pydantic import Field

from warehouse.settings.section import Section


class AlarmSettings(Section):
    chatter_seconds: float = Field(60, ge=0)
    """A repeat of an alarm within this time is chatter."""
