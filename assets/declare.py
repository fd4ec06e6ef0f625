"""How an asset is declared: a few lines around a plain function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from warehouse import predictions
from warehouse.build import Build
from warehouse.models import upkeep

Group = Literal["inputs", "condition", "alarms", "repairs", "risk", "decisions", "upkeep", "yours"]
Kind = Literal["load", "table", "view", "model"]

_REGISTRY = ("internal.model_versions", "internal.model_scores", "internal.model_problems")


@dataclass(frozen=True)
class Asset:
    name: str
    run: Callable[[Build], None]
    group: Group
    deps: Sequence[str] = ()
    settings: Sequence[str] = ()
    """The settings that it depends on; a change recomputes all of it."""
    kind: Kind = "table"
    """A `load` runs first and on every build. The readers of a `view` depend on what it reads."""
    writes: Sequence[str] = ()
    """Internal tables or macros that it fills on the side; their readers depend on this asset."""
    learns: bool = False
    """It runs on `--retrain` even if nothing changed."""
    description: str = ""
    """For an asset that has no entry in `warehouse.schema`."""
    source: str = ""
    """Text that defines it; a change recomputes it."""


@dataclass(frozen=True)
class Check:
    """A Dagster asset check that warns. It does not stop the publish."""

    asset: str
    name: str
    description: str
    offenders: str
    """A query whose first column names what is wrong; the check passes if it is empty."""


def asset(
    group: Group,
    deps: Sequence[str] = (),
    *,
    name: str | None = None,
    settings: Sequence[str] = (),
    kind: Kind = "table",
    writes: Sequence[str] = (),
    learns: bool = False,
) -> Callable[[Callable[[Build], None]], Asset]:
    """Declare the asset of the table that the function is named after."""
    return lambda run: Asset(
        name or run.__name__, run, group, deps, settings, kind, writes, learns, run.__doc__ or ""
    )


def model(
    group: Group,
    deps: Sequence[str],
    *,
    settings: Sequence[str] = (),
    writes: Sequence[str] = (),
    renew_on: Sequence[str] = (),
) -> Callable[[upkeep.Trainer], Asset]:
    """Declare a model by its trainer, a function named `PREDICTION_model`.

    A change of `settings` trains it anew. A change of a table in `renew_on` trains a challenger.
    """

    def declare(train: upkeep.Trainer) -> Asset:
        name = train.__name__.removesuffix("_model")
        run = partial(upkeep.keep, model=name, train=train, settings=settings, renew_on=renew_on)
        declared = Asset(train.__name__, run, group, deps, ("seed", *settings), "model")
        return replace(
            declared, writes=(*_REGISTRY, *writes), learns=True, description=train.__doc__ or ""
        )

    return declare


def stored(group: Group, name: str) -> Asset:
    """The stored result of `live.NAME`."""
    return Asset(name, partial(predictions.store, name=name), group, [f"live.{name}"])


def history(group: Group, name: str) -> Asset:
    """`NAME_history`."""
    return Asset(f"{name}_history", partial(predictions.remember, name=name), group, [name])
