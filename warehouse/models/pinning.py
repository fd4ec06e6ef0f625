"""A user's choice of the version that serves: pin, roll back, unpin."""

from warehouse.build import Build
from warehouse.errors import UserError, suggestion


def affected_models(build: Build, known: list[str]) -> set[str]:
    """The models that the request pins, rolls back or unpins."""
    request = build.request
    owners = dict(build.query("SELECT model_version, model FROM internal.model_versions"))
    for version in set(request.pins) - owners.keys():
        raise UserError(f'There is no model version "{version}".{suggestion(version, owners)}')
    for model in {*request.rollbacks, *request.unpins} - set(known):
        raise UserError(f'There is no model "{model}".{suggestion(model, known)}')
    return {*request.rollbacks, *request.unpins, *(owners[version] for version in request.pins)}


def apply(build: Build, model: str, settings: str) -> None:
    request = build.request
    if model in request.unpins:
        _pin(build, model, None)
    for version, fits in build.query(
        """SELECT model_version, settings = ? AND data_end <= ? FROM internal.model_versions
           WHERE model = ? AND list_contains(?::VARCHAR[], model_version)""",
        [settings, build.as_of, model, list(request.pins)],
    ):
        if not fits:
            raise UserError(
                f"Version {version} was trained under other settings, or on data after the "
                "as-of time, so it cannot serve. `models` shows both."
            )
        _pin(build, model, version)
    if model in request.rollbacks:
        earlier = build.query(
            """SELECT lag(model_version) OVER (ORDER BY data_end, trained_at)
               FROM internal.model_versions
               WHERE model = ? AND settings = ? AND (is_accepted OR is_serving)
               QUALIFY is_serving""",
            [model, settings],
        )
        if not earlier or earlier[0][0] is None:
            raise UserError(f"{model} has no earlier version that fits today's settings.")
        _pin(build, model, earlier[0][0])


def _pin(build: Build, model: str, version: str | None) -> None:
    build.query(
        """UPDATE internal.model_versions
           SET is_pinned = model_version IS NOT DISTINCT FROM ? WHERE model = ?""",
        [version, model],
    )
    build.log.record("internal.model_versions")
