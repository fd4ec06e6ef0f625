"""When a model is trained, and what happens if that fails."""

import time
from collections.abc import Callable, Sequence

from warehouse.build import Build
from warehouse.errors import AssetFailed, NotEnoughData, UserError
from warehouse.models import pinning, registry
from warehouse.models.trained import Incumbent, Trained

Trainer = Callable[[Build, Incumbent | None], Trained]
"""Raises `NotEnoughData` to say what it needs. It stages and reads, but writes no table."""


def keep(
    build: Build, model: str, train: Trainer, settings: Sequence[str], renew_on: Sequence[str]
) -> None:
    """Train if no version fits, on `--retrain`, or when a table in `renew_on` has changed."""
    recipe = build.settings.pick(["seed", *settings])
    pinning.apply(build, model, recipe)
    has_news = bool(renew_on and build.turn.mark and build.changes(*renew_on))
    if registry.choose(build, model, recipe) and not build.request.retrain and not has_news:
        return
    started = time.perf_counter()
    try:
        trained = train(build, registry.incumbent(build, model))
    except NotEnoughData as need:
        registry.set_problem(build, model, "waiting", str(need))
        return
    except UserError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        registry.set_problem(build, model, "failed", cause)
        raise AssetFailed(f"{model} failed to train. {cause}") from error
    registry.add(build, model, trained, recipe, time.perf_counter() - started)
    registry.set_problem(build, model, None)
    registry.choose(build, model, recipe)
