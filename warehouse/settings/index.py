"""The settings of the condition index, part of the `[condition]` section."""

from typing import Self

from pydantic import Field, model_validator

from warehouse.settings.section import Section


class IndexSettings(Section):
    tolerance: float = Field(0.1, ge=0, lt=1)
    """δ: the share of the way from nominal to a limit within which the index stays 1."""
    interval_seconds: int | None = Field(None, ge=1, le=366 * 86400)
    """The length of every asset's intervals. Unset, each asset's follows its first readings."""
    max_hold_hours: float = Field(24, gt=0, le=366 * 24)
    """How long the value of a tag that is logged on change stands. A tag that is sampled
    regularly is held for three samples."""
    stale_hours: float = Field(6, gt=0, le=366 * 24)
    """A tag or an asset is stale once it has been silent for this long and its hold has run out."""
    alert_count: int = Field(3, ge=1)
    """An alert needs this many of the last `alert_window` intervals at or beyond a limit."""
    alert_window: int = Field(5, ge=1, le=60)
    """The number of intervals that an alert looks back over."""
    limit_sigmas: float = Field(4, gt=0)
    """How many standard deviations from nominal a learned limit lies, before it is widened for a
    short or drifting history."""
    smoothing_seconds: int = Field(20, ge=0, le=86400)
    """Learned limits judge the mean of this many seconds, where they span five intervals or more.
    Limits given in `tags` always judge the readings themselves."""
    defect_margin_days: float = Field(14, ge=0)
    """How long before a defect an asset's history does not count as healthy."""

    @model_validator(mode="after")
    def _alert_can_be_raised(self) -> Self:
        if self.alert_count > self.alert_window:
            raise ValueError("alert_count cannot be more than alert_window.")
        return self
