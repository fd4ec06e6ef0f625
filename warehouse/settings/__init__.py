"""`gridvitals.toml`, validated. The file is optional and so is every setting in it."""

import json
import tomllib
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, field_validator

from warehouse.errors import UserError
from warehouse.settings.alarms import AlarmSettings
from warehouse.settings.condition import ConditionSettings
from warehouse.settings.operations import OperationsSettings
from warehouse.settings.repairs import RepairSettings
from warehouse.settings.risk import RiskSettings
from warehouse.settings.section import Section
from warehouse.settings.serve import ServeSettings
from warehouse.settings.source import Source, known_zone
from warehouse.settings.spark import SparkSettings
from warehouse.settings.worklist import WorklistSettings


class Settings(Section):
    timezone: str | None = None
    """Zone of the timestamps that carry no offset, such as "Europe/Lisbon". Unset, it is UTC."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seed of all training: the same data and seed give the same model."""
    memory_limit: str | None = Field(None, pattern=r"(?i)^\d+(\.\d+)? ?[MGT]i?B$")
    """Memory that a build's queries may use before they spill to disk, such as "4GB"."""
    engine: Literal["duckdb", "spark"] = "duckdb"
    """What computes the index, features, alarm sequences, WOE and bulk scores."""
    source: tuple[Source, ...] = ()
    condition: ConditionSettings = ConditionSettings()
    alarms: AlarmSettings = AlarmSettings()
    repairs: RepairSettings = RepairSettings()
    risk: RiskSettings = RiskSettings()
    worklist: WorklistSettings = WorklistSettings()
    serve: ServeSettings = ServeSettings()
    operations: OperationsSettings = OperationsSettings()
    # It may hold a token, and the other settings are published in the warehouse.
    spark: SparkSettings = Field(SparkSettings(), exclude=True)

    _known_zone = field_validator("timezone")(known_zone)

    def pick(self, paths: Iterable[str]) -> str:
        """The named settings (`"risk"`, `"condition.tolerance"`) as JSON that compares stably."""
        values = self.model_dump(mode="json")
        picked = {path: reduce(dict.__getitem__, path.split("."), values) for path in paths}
        return json.dumps(picked, sort_keys=True)


def read_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    try:
        return Settings.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path}: {error}") from None
    except ValidationError as error:
        problems = [_describe(problem["loc"], problem["msg"]) for problem in error.errors()[:5]]
        raise UserError("\n".join(f"{path}: {problem}" for problem in problems)) from None


def _describe(place: tuple[int | str, ...], message: str) -> str:
    where = "".join(f" #{part + 1}" if isinstance(part, int) else f".{part}" for part in place)
    message = message.removeprefix("Value error, ")
    return f"{where[1:]}: {message}" if where else message
