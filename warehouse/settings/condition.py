"""The `[condition]` section."""

from warehouse.settings.defects import DefectSettings
from warehouse.settings.forecast import ForecastSettings
from warehouse.settings.index import IndexSettings


class ConditionSettings(ForecastSettings, DefectSettings, IndexSettings):
    pass
