"""How much each level of defect weighs in the inspection ranking."""

from statistics import median

import pyarrow as pa

from warehouse.build import Build
from warehouse.errors import UserError, suggestion

_USUAL = {
    **dict.fromkeys(("urgent", "emergency", "catastrophic"), 8.0),
    **dict.fromkeys(("critical", "severe", "serious", "major", "high"), 4.0),
    **dict.fromkeys(("general", "moderate", "medium", "normal"), 2.0),
    **dict.fromkeys(("minor", "low", "other", "others"), 1.0),
}


def weights(build: Build, levels: list[str]) -> pa.Table:
    """The user's weights, or else the usual ones. A level with none gets the others' median."""
    given = build.settings.risk.level_weights
    known = {_plain(level) for level in levels}
    for name in given:
        if _plain(name) not in known and (near := suggestion(name, set(levels) - set(given))):
            raise UserError(
                f'{build.folder.settings}: risk.level_weights: no defect has level "{name}".{near}'
            )
    scale = {_plain(name): weight for name, weight in given.items()} or _USUAL
    found = {level: scale[_plain(level)] for level in levels if _plain(level) in scale}
    middle = median(found.values()) if found else 1.0
    if len(levels) > 1 and (unknown := [level for level in levels if level not in found]):
        build.note(
            f"The ranking gives the same weight, {middle:g}, to {', '.join(unknown)}. "
            "Say how much each level matters in risk.level_weights."
        )
    return pa.table({"level": levels, "weight": [found.get(level, middle) for level in levels]})


def _plain(level: str) -> str:
    return "".join(level.lower().split())
