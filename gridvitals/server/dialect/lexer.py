"""Cutting a message into statements and tokens, by PostgreSQL's rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gridvitals.server.errors import SYNTAX, TOO_MUCH, SqlError

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_TOKEN = re.compile(
    rf"""[ \t\n\r\f\v]++ | --[^\n\r]*+
       | [eE]'(?:[^'\\]++|\\.|'')*+'
       | '(?:[^']++|'')*+'
       | "(?:[^"]++|"")*+"
       | (\$(?:[{_LETTER}][{_LETTER}0-9]*+)?\$).*?\1
       | \$[0-9]++
       | [{_LETTER}][{_LETTER}0-9$]*+
       | (?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?
       | :: | /\* | [^'"$]""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_WORD = re.compile(rf"[{_LETTER}][^']*")
_FOLD = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
_QUERY_WORDS = {"select", "with", "values", "table", "(", "from", "describe", "summarize"}
_MAX_PARAMETERS = 65_535
MAX_TOKENS = 300_000
"""Rewriting a statement cannot be interrupted, so its size is what bounds that time."""


@dataclass(frozen=True)
class Statement:
    tokens: tuple[str, ...]
    """Unquoted words are in lower case, and each run of space or comment is one space."""

    @cached_property
    def text(self) -> str:
        return "".join(self.tokens)

    @cached_property
    def words(self) -> list[str]:
        """The tokens without the spaces."""
        return [token for token in self.tokens if not token.isspace()]

    @property
    def verb(self) -> str:
        return self.words[0] if self.words else ""

    @property
    def is_query(self) -> bool:
        return self.verb in _QUERY_WORDS

    @cached_property
    def parameter_count(self) -> int:
        count = max(map(parameter_number, self.words), default=0)
        if count > _MAX_PARAMETERS:
            raise SqlError(TOO_MUCH, f"a statement takes at most {_MAX_PARAMETERS} parameters")
        return count

    def after(self, count: int) -> "Statement":
        """What follows the first `count` words."""
        places = [place for place, token in enumerate(self.tokens) if not token.isspace()]
        return Statement(self.tokens[places[count] :] if count < len(places) else ())


def split(text: str) -> list[Statement]:
    """The statements of a message, without the empty ones.

    >>> [statement.text for statement in split("SELECT ';' /* ; */ AS A;; END")]
    ["select ';' as a", ' end']
    """
    groups: list[list[str]] = [[]]
    for count, token in enumerate(_tokens(text)):
        if count > MAX_TOKENS:
            raise SqlError(TOO_MUCH, f"a message may have at most {MAX_TOKENS} words and signs")
        if token == ";":
            groups.append([])
        elif token != " " or groups[-1][-1:] != [" "]:
            groups[-1].append(token)
    return [statement for group in groups if (statement := Statement(tuple(group))).words]


def parameter_number(token: str) -> int:
    """The 2 of `$2`, and 0 for any other token."""
    return int(token[1:10]) if token[0] == "$" and token[-1] != "$" else 0


def unquote(token: str) -> str:
    quote = token[0]
    return token[1:-1].replace(quote * 2, quote) if quote in "'\"" else token


def _tokens(text: str) -> Iterator[str]:
    position = 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            raise SqlError(SYNTAX, f"unterminated quotation at {text[position : position + 20]}")
        token, position = match[0], match.end()
        if token == "/*":
            position = _comment_end(text, position)
        if token[0] in " \t\n\r\f\v" or token[:2] in ("--", "/*"):
            yield " "
        else:
            yield token.translate(_FOLD) if _WORD.fullmatch(token) else token


def _comment_end(text: str, position: int) -> int:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, position):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    raise SqlError(SYNTAX, "unterminated /* comment")
