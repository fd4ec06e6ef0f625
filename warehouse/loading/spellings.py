"""Tags as the warehouse spells them. `Oil Temp` in a later header is still `oil_temp`."""

import re
from collections.abc import Iterable
from functools import cached_property

from warehouse.build import Build
from warehouse.storage import series

_MIN_LETTERS = 4
"""`P` and `p` can be power and pressure."""


def loose(tag: str) -> str:
    letters = re.sub(r"(?<!\d)[ _]|[ _](?!\d)", "", tag).casefold()
    return letters if len(letters) >= _MIN_LETTERS else tag


def recent_readings(build: Build) -> str:
    """A query for the newest readings, of a size that does not grow with the history."""
    parts, rows = [], 0
    for part in reversed(build.store.parts("readings")):
        if rows < series.PART_ROWS:
            parts.append(part)
            rows += part.row_count
    return build.store.read("readings", parts)


def recent_tags(build: Build) -> set[str]:
    return {tag for (tag,) in build.query(f"SELECT DISTINCT tag FROM ({recent_readings(build)})")}


class Spellings:
    def __init__(self, build: Build) -> None:
        self._build = build

    @cached_property
    def _known(self) -> set[str]:
        return recent_tags(self._build)

    def of(self, names: Iterable[str]) -> dict[str, str]:
        """The tag of each of one header's names. Those that it tells apart stay apart."""
        own = set(names)
        alone, known = _by_loose(own), _by_loose(self._known)
        tags = {
            name: known.get(loose(name), name) if loose(name) in alone else name for name in own
        }
        self._known.update(tags.values())
        return tags


def _by_loose(tags: set[str]) -> dict[str, str]:
    """The tags that are not spelt in two ways."""
    found: dict[str, list[str]] = {}
    for tag in tags:
        found.setdefault(loose(tag), []).append(tag)
    return {letters: same[0] for letters, same in found.items() if len(same) == 1}
