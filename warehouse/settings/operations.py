"""The `[operations]` section."""

from pydantic import NonNegativeFloat, PositiveInt

from warehouse.settings.section import Section


class OperationsSettings(Section):
    settle_seconds: NonNegativeFloat = 60
    """The sensor builds once no input file has changed for this long."""
    retrain_cron: str = "0 2 1 * *"
    """When the schedule retrains the models, in `timezone`."""
    history_days: PositiveInt = 730
    """How long the `*_history` tables keep what a build said."""
    grace_minutes: NonNegativeFloat = 15
    """How long a replaced file of the store stays after its last known reader."""
