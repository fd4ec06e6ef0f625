"""The `[repairs]` section."""

from typing import Literal

from pydantic import Field

from warehouse.settings.section import Section


class RepairSettings(Section):
    window_days: float = Field(20, gt=0, le=3650)
    """How long before a repair an alarm can point to it."""
    mapping: str = "action_mapping.csv"
    """Your own labels, if this file or workbook exists: the columns `text` and `action`."""
    horizon_days: float = Field(3, gt=0, le=365)
    """Advice is false if no repair follows in this time. Shortened where visits are frequent."""
    false_advice_share: float = Field(0.04, ge=0, le=1)
    """The budget of false advice: the most of an asset's quiet days on which to advise a repair."""
    max_unknown_share: float = Field(0.5, ge=0, le=1)
    """Abstain if more of an asset's alarms than this, weighted by recency, are new to the model."""
    model: Literal["auto", "counts", "stages", "lstm", "bilstm", "paper_lstm", "paper_bilstm"] = (
        "auto"
    )
    """What ranks the actions. `auto` serves the best of counts, stages, a BiLSTM and blends."""
    embeddings: str | None = None
    """A pre-trained text model, by hub name or folder. Needs the `embeddings` extra."""
    max_visits: int = Field(2500, ge=10)
    """Training uses this many visits: the newest, or a sample if the last year has more."""
    correction_weight: float = Field(5, gt=0)
    """How many past repairs one answer of the manager counts as."""
