"""The `[operations]` section."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from warehouse.settings.section import Section


class OperationsSettings(Section):
    settle_seconds: NonNegativeFloat = 60
    """The sensor takes a file once it has not changed for this long."""
    retrain_cron: str = Field("0 2 1 * *", pattern=r"^\S+( \S+){4}$")
    """When the schedule retrains the models, in `timezone`."""
    history_days: PositiveInt = 730
    """How long the `*_history` tables keep what a build said."""
    grace_minutes: NonNegativeFloat = 15
    """How long a replaced file of the store stays after its last known reader."""
