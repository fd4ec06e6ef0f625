"""What a translation needs to know besides the statement."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    relations: frozenset[tuple[str, str]]
    """Schema and name of each table and view, in lower case, with `public` for `main`."""
    macros: frozenset[str]
    """The warehouse's table macros."""
    shims: frozenset[str]
    """The functions of `postgres.sql`."""
    search_path: tuple[str, ...]
    time_zone: str
    process_id: int
    setting: Callable[[str], str]
