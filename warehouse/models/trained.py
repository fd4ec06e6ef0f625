"""What a trainer is given and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from udfs.payload import Payload
    from warehouse.storage.series import Rows


@dataclass(frozen=True)
class Incumbent:
    """The version that serves now."""

    version: str
    payload: "Payload"
    data_end: datetime
    """It saw no data after this time."""


@dataclass(frozen=True)
class Metric:
    metric: str
    value: float | None
    baseline: str | None = None
    baseline_value: float | None = None
    split: str = "time"
    subject: str | None = None
    n: int | None = None


@dataclass(frozen=True)
class Duel:
    """The new model and the incumbent on the same recent data, which neither learned from."""

    measure: str
    """A loss: lower is better."""
    loss: float
    incumbent_loss: float


@dataclass(frozen=True)
class Trained:
    payload: "Payload"
    algorithm: str
    data_start: datetime | None
    metrics: Sequence[Metric] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    note: str | None = None
    duel: Duel | None = None
    """None where there is no incumbent, or no data that is fair to both."""
    tables: Mapping[str, "Rows"] = field(default_factory=dict)
    """Rows that belong to this version, by declared table; `model_version` is filled in."""
