"""The `[alarms]` section. The defaults are ISA-18.2's, on whose details sources differ."""

from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from warehouse.settings.section import Section


class AlarmSettings(Section):
    chatter_seconds: float = Field(60, ge=0, le=86_400)
    """A repeat of an asset's alarm within this time of the last one is chatter."""
    chattering_count: int = Field(3, ge=2)
    """An alarm raised this often within `chatter_seconds` counts as chattering."""
    sequence_gap_minutes: PositiveFloat = 60
    """A longer silence on an asset starts a new sequence."""
    follow_days: float = Field(30, gt=0, le=3650)
    """In `next_alarms`, an alarm follows the asset's last one only if it comes within this time."""
    maintenance_hours: float = Field(4, ge=0, le=720)
    """How long a crew stays after a repair's time or a maintenance signal."""
    maintenance_signals: tuple[str, ...] = (
        "local control",
        "maintenance key",
        "maintenance mode",
        "service key",
        "service mode",
    )
    """Codes, or phrases in a message, which say that a crew is at work on the asset."""
    flood_minutes: PositiveFloat = 10
    """The sliding period over which a site's alarms are counted for floods."""
    flood_start: PositiveInt = 10
    """A flood starts above this many alarms in `flood_minutes`."""
    flood_end: PositiveInt = 5
    """A flood ends below this many alarms in `flood_minutes`."""
    floods_count_chatter: bool = True
    """Floods count every alarm that the operator gets. If false, chatter is dropped first."""
    stale_hours: PositiveFloat = 24
    """An alarm that is active for longer is stale."""
    acceptable_per_hour: PositiveFloat = 6
    """Up to this many alarms an hour is `acceptable`."""
    manageable_per_hour: PositiveFloat = 12
    """Up to this many alarms an hour is `manageable`; more is `overloaded`."""
    max_flood_share: float = Field(0.01, ge=0, le=1)
    """A site should spend less than this share of its time in flood."""
    max_top_ten_share: float = Field(0.05, ge=0, le=1)
    """The ten most frequent alarms should be at most this share of all."""

    @model_validator(mode="after")
    def _flood_ends_lower(self) -> Self:
        if self.flood_end > self.flood_start:
            raise ValueError("flood_end cannot be above flood_start")
        return self
