"""The settings of the defect model and its warnings, part of the `[condition]` section."""

from typing import Literal

from pydantic import Field, PositiveFloat

from warehouse.settings.section import Section


class DefectSettings(Section):
    lead_hours: float | None = Field(None, ge=1, le=87_600)
    """`probability` is that of a defect within this many hours. Unset, it is 72, less where
    defects come under 24 days apart, and at least four sampling intervals."""
    defect_model: Literal["auto", "forest", "boosting", "paper", "index"] = "auto"
    """`auto` tunes a vote of logistic regression with a forest or boosted trees, and `forest` and
    `boosting` fix that choice; each serves only if it beats the baselines. `paper`, the published
    configuration, and `index`, the baseline, serve whatever the backtest says."""
    false_warnings_per_year: float = Field(6, ge=0)
    """The most false warnings per asset and defect type that a threshold may raise in tuning."""
    tuning_seconds: PositiveFloat = 8
    """About how long tuning may take. It sets a number of candidates, so the model does not
    depend on the machine's speed."""
    quiet_hours: PositiveFloat = 24
    """A warning episode ends when its signals have been off for longer than this."""
    close_hours: PositiveFloat = 24
    """With this much time remaining or less, an episode can be `close to failure`."""
    watch_hours: PositiveFloat = 168
    """With this much time remaining or less, an asset is on `watch` before any other signal."""
