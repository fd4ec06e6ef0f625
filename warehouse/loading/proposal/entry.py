"""One proposed `[[source]]`."""

from dataclasses import dataclass, field
from typing import Any

from warehouse.loading.columns import Columns
from warehouse.loading.proposal.samples import Sample


@dataclass(eq=False)
class Entry:
    sample: Sample
    table: str
    score: float
    """How much speaks for that table; see `rank_tables`."""
    settings: dict[str, Any] = field(default_factory=dict)
    """All but `table` and `path`."""
    paths: list[str] = field(default_factory=list)
    """Usually one pattern. Each makes a source of its own."""
    sheets: list[str] = field(default_factory=list)
    """Where a workbook's other sheets feed something else. Each makes a source of its own."""
    from_name: dict[str, dict[str, str]] = field(default_factory=dict)
    """By path, the values that its pattern must take from it."""
    guesses: list[str] = field(default_factory=list)
    """Choices that the user should check."""
    questions: list[str] = field(default_factory=list)
    """What could not be decided."""
    is_usable: bool = True
    """If not, it is written as a comment, so that the other files build."""
    facts: set[str] = field(default_factory=set)
    """What the loader found in the files, as in `load_files.read_as`."""

    @property
    def columns(self) -> Columns:
        """How the loader matches the header under the settings so far."""
        return self.sample.matched(self.table, **self.settings)

    def map(self, name: str, *places: int) -> None:
        given = [self.sample.header[at] for at in places]
        self.settings.setdefault("columns", {})[name] = given if len(given) > 1 else given[0]

    def give_up(self, question: str) -> None:
        self.questions.append(question)
        self.is_usable = False
