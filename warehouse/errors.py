"""Errors that a user can act on. They are shown as a message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Something in the user's files, settings or request is wrong; the message says what."""


class NotEnoughData(Exception):
    """A model cannot be trained yet; the message says what it needs."""


class AssetFailed(Exception):
    """One asset keeps its last version, and the rest of the build is published."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest of `known`, or nothing where none is near.

    >>> suggestion("tolerence", ["tolerance", "max_hours"])
    ' Did you mean "tolerance"?'
    """
    spellings = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), spellings, n=1)
    return f' Did you mean "{spellings[nearest[0]]}"?' if nearest else ""
