"""Running the loader over the start of a proposal's files, to find what it would ask or refuse."""

from collections import Counter

import polars as pl

from warehouse.loading import numbers, quality, times
from warehouse.loading.columns import match_columns
from warehouse.loading.convert import convert
from warehouse.loading.dialect import Dialect
from warehouse.loading.files import Feed
from warehouse.loading.proposal.entry import Entry
from warehouse.loading.proposal.samples import Export
from warehouse.loading.tally import Tally
from warehouse.settings.source import Source

_FILES, _CELLS = 24, 400_000
_NOTABLE_SHARE = 0.01
_SETTINGS = {
    times.DAY_FIRST: ("date_order", "dmy"),
    times.MONTH_FIRST: ("date_order", "mdy"),
    numbers.POINT: ("decimal", "."),
    numbers.COMMA: ("decimal", ","),
    quality.OPC: ("good_quality", list(range(192, 220, 4))),
    quality.ZERO_IS_GOOD: ("good_quality", [0]),
}


def try_out(entry: Entry) -> None:
    problem = _read(entry)
    if _settle(entry, is_needed=bool(problem)) and problem:
        problem = _read(entry)
    if problem:
        entry.questions.append(problem)


def _settle(entry: Entry, is_needed: bool) -> bool:
    """Set for all the files what some show. The date order always: a day's export may not tell."""
    before = dict(entry.settings)
    for fact in sorted(entry.facts & _SETTINGS.keys()):
        name, value = _SETTINGS[fact]
        is_agreed = sum(_SETTINGS[one][0] == name for one in entry.facts & _SETTINGS.keys()) == 1
        if is_agreed and (is_needed or name == "date_order"):
            entry.settings.setdefault(name, value)
    return entry.settings != before


def _read(entry: Entry) -> str | None:
    exports = entry.sample.exports
    exports = exports[:: len(exports) // _FILES + 1]
    source = Source(table=entry.table, path=".", **entry.settings)
    named = dict.fromkeys([*source.values, *entry.from_name.get(exports[0].path, ())], "")
    columns = match_columns(Feed(exports[0].file, "", source, named), entry.sample.header)
    if columns.problems:
        for problem in columns.problems[:3]:
            entry.give_up(problem.replace(" In a [[source]], set", " Set"))
        return None
    constants = {
        name: {
            at: entry.from_name.get(export.path, {}).get(name, "any")
            for at, export in enumerate(exports)
        }
        for name in named
    }
    delimiter = exports[0].sheet.delimiter
    dialect = Dialect(source, columns, delimiter, "UTC", constants, False, lambda tags: set())
    tally = Tally(lambda rejects: None)
    chunks = (_cells(at, export, _CELLS // len(exports)) for at, export in enumerate(exports))
    for _ in convert(dialect, chunks, tally):
        pass
    entry.facts = set().union(*dialect.evidence.findings().values())
    if undecided := dialect.evidence.undecided():
        return f"{exports[undecided[0]].path}, {undecided[1]}"
    for at, export in enumerate(exports):
        if refusal := tally.refusal(at, source.max_rejected):
            entry.give_up(f"{export.path}: {refusal}")
            return None
    faults = sum(tally.faults.values(), Counter[str]())
    read = sum(counts["rows_read"] for counts in tally.counts.values())
    if faults.total() > _NOTABLE_SHARE * read:
        [(reason, count)] = faults.most_common(1)
        entry.guesses.append(f"About {count / read:.0%} of the rows will be rejected: {reason}.")
    return None


def _cells(file_id: int, export: Export, count: int) -> pl.DataFrame:
    rows = export.first_rows()
    rows = rows.gather_every(rows.height * rows.width // count + 1)
    return rows.with_columns(file_id=pl.lit(file_id, pl.Int32))
