"""Patterns with `*` and `{column}`, for file names and tag names."""

import re
from functools import cache

_PIECES = re.compile(r"(\*\*/|\*|\?|\{\w+\}|\[[^\]/]+\])")


@cache
def to_regex(pattern: str) -> str:
    """A regular expression for file names. Earlier parts take as much as they can.

    >>> re.match(to_regex("{asset_id}_*.csv"), "41_10_1_2024.csv")["asset_id"]
    '41_10_1'
    """
    return _regex(pattern, "[^/]", "")


@cache
def tag_regex(pattern: str) -> str:
    """One for tag names, that Polars reads too. Earlier parts take as little as they can.

    >>> re.match(tag_regex("*.{asset_id}.{tag}"), "North.T01.Gearbox.Oil").groups()
    ('T01', 'Gearbox.Oil')
    """
    return _regex(pattern, ".", "?")


def _regex(pattern: str, character: str, laziness: str) -> str:
    wildcards = {"**/": "(?:.*/)?", "*": f"{character}*{laziness}", "?": character}

    def translate(piece: str) -> str:
        if not _PIECES.fullmatch(piece):
            return re.sub(r"([\\.+()|\[\]{}^$])", r"\\\1", piece)
        if piece.startswith("{"):
            return f"(?P<{piece[1:-1]}>{character}+{laziness})"
        if piece.startswith("["):
            return "[" + re.sub(r"^!", "^", re.sub(r"[\[^\\]", r"\\\g<0>", piece[1:-1])) + "]"
        return wildcards[piece]

    return f"^{''.join(map(translate, _PIECES.split(pattern)))}$"
