"""The settings of the forecast and of time remaining, part of the `[condition]` section."""

from pydantic import Field, PositiveFloat

from warehouse.settings.section import Section


class ForecastSettings(Section):
    horizons_hours: tuple[PositiveFloat, ...] = Field((3, 10), min_length=1)
    """How far ahead `health_forecast` looks."""
    max_hours: PositiveFloat = 720
    """How far ahead `time_remaining` looks."""
