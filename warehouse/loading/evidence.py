"""What a file's own cells say about how it is written.

01/02/2024 and 1.234 can each be read in two ways. Cells that can be read in only one way vote,
wherever in the file they are. A file is read in chunks on the votes so far, and read once more in
the rare case that a later chunk overturns them.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

import polars as pl

_CLEAR_MAJORITY = 10


@dataclass(frozen=True)
class Question:
    answers: tuple[str, str]
    """The two ways, as `load_files.read_as` names them."""
    advice: str
    """What is wrong with a cell in doubt, and the setting that settles it."""


class Evidence:
    def __init__(self) -> None:
        self.facts: dict[int, set[str]] = defaultdict(set)
        """What is worth recording about each file."""
        self._votes: dict[tuple[Question, int], Counter[str]] = defaultdict(Counter)
        self._hints: dict[tuple[Question, int], set[str | None]] = defaultdict(set)
        self._doubts: dict[tuple[Question, int], tuple[int, str]] = {}
        self._assumed: dict[tuple[Question, int], set[str | None]] = defaultdict(set)
        self._earlier: dict[int, set[str | None]] = defaultdict(set)
        self._is_final = False

    def recall(self, file_id: int, facts: set[str]) -> None:
        """What the start of a file showed, where only its new end is read."""
        self._earlier[file_id] |= facts

    def answer(self, question: Question, file_id: int) -> str | None:
        if votes := self._votes.get((question, file_id)):
            [(best, count)] = votes.most_common(1)
            return best if count >= _CLEAR_MAJORITY * (votes.total() - count) else None
        hints = (
            self._earlier[file_id].intersection(question.answers) or self._hints[question, file_id]
        )
        return next(iter(hints)) if len(hints) == 1 else None

    def vote(self, question: Question, file_id: int, answer: str, count: int) -> None:
        if count and not self._is_final:
            self._votes[question, file_id][answer] += count

    def assume(self, question: Question, file_id: int, answer: str | None) -> None:
        self._assumed[question, file_id].add(answer)

    def doubt(self, question: Question, file_id: int, line: int, text: str) -> None:
        self._doubts.setdefault((question, file_id), (line, text))

    def choose(self, question: Question, cells: pl.DataFrame, *, insists: bool = True) -> pl.Series:
        """Each cell's answer, null where its file has none.

        `cells` has `file_id`, `line`, `text`, its readings `first` and `second` (null where it
        cannot be read that way), and a `hint`: the answer to take for it if no cell votes.
        """
        first, second = pl.col("first"), pl.col("second")
        votes = cells.filter(first.is_null() != second.is_null())
        for file_id, is_second, count in votes.group_by("file_id", first.is_null()).len().rows():
            self.vote(question, file_id, question.answers[is_second], count)
        doubts = cells.filter(first != second).unique(["file_id", "hint"], keep="first")
        examples = doubts.sort("line").select("file_id", "line", "text", "hint").rows()
        for file_id, line, text, hint in examples:
            self._hints[question, file_id].add(hint)
            if insists:
                self.doubt(question, file_id, line, text)
        answers = {one: self.answer(question, one) for one in cells["file_id"].unique()}
        for file_id, *_ in examples:
            self.assume(question, file_id, answers[file_id])
        return cells["file_id"].replace_strict(answers, default=None, return_dtype=pl.String)

    def is_overturned(self) -> bool:
        """Whether a chunk was read in a way that the whole file speaks against. Ends the vote."""
        self._is_final = True
        return any(
            (answer := self.answer(*about)) is not None and assumed != {answer}
            for about, assumed in self._assumed.items()
        )

    def undecided(self) -> tuple[int, str] | None:
        """A file with a cell that nothing decides, and what to tell the user."""
        for (question, file_id), (line, text) in self._doubts.items():
            if self.answer(question, file_id) is None:
                return file_id, f'line {line}: "{text}" {question.advice}'
        return None

    def findings(self) -> dict[int, set[str]]:
        """The facts, with the answers."""
        for question, file_id in {*self._votes, *self._doubts}:
            if answer := self.answer(question, file_id):
                self.facts[file_id].add(answer)
        return self.facts
