"""The `[worklist]` section."""

from pydantic import Field

from warehouse.settings.section import Section


class WorklistSettings(Section):
    inspect_share: float = Field(0.05, gt=0, le=1)
    """Share of the register that there is budget to inspect."""
    tolerated_probability: float = Field(0.05, gt=0, lt=1)
    """An inspection is due when the chance that a defect has come first reaches this."""
    notice_days: float = Field(14, ge=0, le=3650)
    """An inspection is never due sooner than this: the time that it takes to plan one."""
    check_hours: float = Field(24, ge=0, le=87_600)
    """Time allowed for looking into stale data, or alarms that no model explains."""
    surge_alarms: int = Field(10, ge=1)
    """Without a repair model, an asset is listed for this many alarms in a day, if that is also
    `surge_factor` times its daily mean over the 30 days before."""
    surge_factor: float = Field(3, ge=1)
    """See `surge_alarms`."""
