"""The `[risk]` section."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class RiskSettings(Section):
    horizon_days: PositiveInt = 365
    """`defect_risk` is the probability of a defect within this time."""
    ignore: tuple[str, ...] = ()
    """Register columns that are not features."""
    keep: tuple[str, ...] = ()
    """Register columns that are features although they look like leaks, ids or free text."""
    algorithm: Literal[
        "auto", "blend", "linear", "xgboost", "forest", "svm", "mlp", "paper_forest"
    ] = "auto"
    """The learner. `auto` picks by backtest; `blend` averages `linear` and `xgboost`."""
    encoding: Literal["woe", "one_hot"] = "woe"
    """How a feature's bins reach the learner."""
    balancing: Literal["none", "weights", "smote"] = "none"
    """How the learner is made to heed the rare class. Probabilities are calibrated afterwards."""
    budget_seconds: NonNegativeFloat = 3
    """Estimated time on one core that `auto` may spend on trying learners."""
    smoothing: PositiveFloat = 1
    """Each WOE bin gains as many cases at the fleet's rate as hold this many defects."""
    forest_trees: tuple[PositiveInt, PositiveInt] = (110, 150)
    """Trees of `paper_forest`: for occurrence, and for the levels."""
    forest_features: tuple[PositiveInt, PositiveInt] = (15, 17)
    """Columns that `paper_forest` tries at a split: for occurrence, and for the levels."""
    level_weights: dict[str, NonNegativeFloat] = {}
    """Each level's weight in `inspection_ranking`, such as `{ urgent = 8, general = 2 }`."""


TRAINING = tuple(f"risk.{name}" for name in RiskSettings.model_fields if name != "level_weights")
"""A change of these trains the model anew."""
