"""Patterns with `*` and `{column}`, for file names and tag names."""

import re
from functools import cache

_PIECES = re.compile(r"(\*\*/|\*|\?|\{\w+\}|\[[^\]/]+\])")


@cache
def to_regex(pattern: str, character: str = "[^/]") -> str:
    """A regular expression that Python and Polars both read. `character` is what `?` matches.

    Where a name can be split in several ways, earlier parts take as much as they can.

    >>> re.match(to_regex("{asset_id}_*.csv"), "41_10_1_2024.csv")["asset_id"]
    '41_10_1'
    """
    wildcards = {"**/": "(?:.*/)?", "*": f"{character}*", "?": character}

    def translate(piece: str) -> str:
        if not _PIECES.fullmatch(piece):
            return re.sub(r"([\\.+()|\[\]{}^$])", r"\\\1", piece)
        if piece.startswith("{"):
            return f"(?P<{piece[1:-1]}>{character}+)"
        if piece.startswith("["):
            return "[" + re.sub(r"^\^", r"\\^", piece[1:-1]).replace("!", "^", 1) + "]"
        return wildcards[piece]

    return f"^{''.join(map(translate, _PIECES.split(pattern)))}$"
