"""The settings of the forecast and of time remaining, part of the `[condition]` section."""

from typing import Literal

from pydantic import Field, PositiveFloat

from warehouse.settings.section import Section


class ForecastSettings(Section):
    horizons_hours: tuple[PositiveFloat, ...] = Field((3, 10), min_length=1)
    """How far ahead `health_forecast` looks."""
    max_hours: PositiveFloat = 720
    """How far ahead `time_remaining` looks."""
    forecaster: Literal["auto", "lstm", "paper", "ridge", "drift", "persistence"] = "auto"
    """`auto` serves each asset type the method that wins its backtest. Any other is served even
    if it loses; `paper` is two LSTM layers of 134 units on the index alone."""
