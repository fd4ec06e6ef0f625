"""What a session keeps by name: prepared statements, and portals, of which cursors are a kind."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from gridvitals.server.dialect.lexer import Statement
from gridvitals.server.dialect.parameters import Parameter
from gridvitals.server.errors import TOO_MUCH, SqlError
from gridvitals.server.results.rows import Rows
from gridvitals.server.results.types import Column

MAX_KEPT_BYTES = 16_000_000


@dataclass
class Outcome:
    """What running a statement gave."""

    tag: str
    """Reported on completion, with `{count}` standing for the rows sent."""
    rows: Rows | None = None
    formats: list[int] = field(default_factory=list)
    remaining: int | None = None
    """How many more of the rows belong to it; None for all."""
    is_borrowed: bool = False
    """The rows are a cursor's, which outlives this outcome."""


@dataclass
class Prepared:
    statement: Statement
    oids: list[int] = field(default_factory=list)
    """The parameters' types, with 0 for unknown."""
    columns: list[Column] | None = None
    """What the client was last told that it returns."""

    def __post_init__(self) -> None:
        self.oids += [0] * (self.statement.parameter_count - len(self.oids))
        self.size = len(self.statement.text) + len(self.oids)

    def close(self) -> None:
        """It holds nothing open."""


@dataclass
class Portal:
    """A statement with its parameters, and once started, with the rows yet to be fetched."""

    prepared: Prepared
    parameters: list[Parameter] = field(default_factory=list)
    formats: list[int] = field(default_factory=list)
    outcome: Outcome | None = None
    is_held: bool = False
    """Outlives its transaction."""

    def __post_init__(self) -> None:
        self.size = sum(len(parameter.value or b"") + 1 for parameter in self.parameters)

    def close(self) -> None:
        if self.outcome and self.outcome.rows and not self.outcome.is_borrowed:
            self.outcome.rows.close()


Kept = TypeVar("Kept", Prepared, Portal)


class Shelf(Generic[Kept]):
    """A bounded set of named things. The one without a name is replaced by the next."""

    def __init__(self, noun: str, limit: int, *, missing: str, duplicate: str) -> None:
        self._noun, self._limit, self._missing, self._duplicate = noun, limit, missing, duplicate
        self._kept: dict[str, Kept] = {}
        self._size = 0

    def __iter__(self) -> Iterator[tuple[str, Kept]]:
        return iter(list(self._kept.items()))

    def get(self, name: str) -> Kept:
        if name not in self._kept:
            raise SqlError(self._missing, f'{self._noun} "{name}" does not exist')
        return self._kept[name]

    def add(self, name: str, kept: Kept) -> None:
        if not name:
            self.discard(name)
        elif name in self._kept:
            raise SqlError(self._duplicate, f'{self._noun} "{name}" already exists')
        elif len(self._kept) >= self._limit or self._size + len(name) > MAX_KEPT_BYTES:
            raise SqlError(TOO_MUCH, f"too many {self._noun}s are open in this session")
        self._kept[name] = kept
        self._size += kept.size + len(name)

    def discard(self, name: str) -> None:
        if kept := self._kept.pop(name, None):
            self._size -= kept.size + len(name)
            kept.close()

    def clear(self) -> None:
        for name, _ in self:
            self.discard(name)
