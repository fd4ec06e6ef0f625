"""The settings of the forecast and of time remaining, part of the `[condition]` section."""

from typing import Annotated, Literal

from pydantic import Field

from warehouse.settings.section import Section

Hours = Annotated[float, Field(gt=0, le=100 * 366 * 24)]


class ForecastSettings(Section):
    horizons_hours: tuple[Hours, ...] = Field((3, 10), min_length=1, max_length=200)
    """How far ahead `health_forecast` looks."""
    max_hours: Hours = 720
    """How far ahead `time_remaining` looks."""
    forecaster: Literal["auto", "lstm", "paper", "ridge", "drift", "persistence"] = "auto"
    """`auto` serves each asset type the method that wins its backtest. Any other is served even
    if it loses; `paper` is two LSTM layers of 134 units on the index alone."""
