"""The `[risk]` section."""

from pydantic import PositiveInt

from warehouse.settings.section import Section


class RiskSettings(Section):
    horizon_days: PositiveInt = 365
    """`defect_risk` is the probability of a defect within this time."""
    ignore: tuple[str, ...] = ()
    """Register columns that are not features."""
