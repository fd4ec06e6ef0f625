"""A proposal as a commented `gridvitals.toml`, and as a summary."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import tomlkit

from warehouse.loading.load import some
from warehouse.loading.proposal.entry import Entry
from warehouse.loading.proposal.propose import Proposal

_OPENING = """\
# Proposed by `gridvitals init`. Read the lines marked CHECK and UNDECIDED, then run
# `gridvitals build`. Every setting is optional; docs/loading.md explains those of a [[source]].

# The zone of times that carry no offset."""
_ORDER = ("layout", "columns", "values", "tag_pattern", "ignore")


def settings_text(proposal: Proposal) -> str:
    lines = [_OPENING]
    if question := proposal.zone_question:
        lines += _comment(f"UNDECIDED: {question}")
    return "\n".join([*lines, '# timezone = "Europe/Lisbon"', "", sources_text(proposal)])


def sources_text(proposal: Proposal) -> str:
    blocks = ["\n".join(_entry(entry)) for entry in proposal.entries]
    if left_out := [f"Left out: {path}: {why}" for path, why in proposal.left_out.items()]:
        blocks.append("\n".join(line for text in left_out for line in _comment(text)))
    return "\n\n".join(blocks) + "\n"


def doubts(proposal: Proposal) -> dict[str, list[str]]:
    """Under a heading each, what the user must read."""
    found: dict[str, list[str]] = {"Check": [], "Could not decide": []}
    for entry in proposal.entries:
        found["Check"] += [f"{entry.paths[0]}: {guess}" for guess in entry.guesses]
        state = "" if entry.is_usable else " (commented out)"
        found["Could not decide"] += [f"{entry.paths[0]}{state}: {q}" for q in entry.questions]
    found["Could not decide"] += filter(None, [proposal.zone_question])
    found["Left out"] = [f"{path}: {why}" for path, why in proposal.left_out.items()]
    return {heading: lines for heading, lines in found.items() if lines}


def _entry(entry: Entry) -> Iterator[str]:
    yield from _comment(some(sorted({export.path for export in entry.sample.exports})))
    given = set(entry.settings.get("ignore", ()))
    if unused := [name for name in entry.columns.unused if name not in given]:
        yield from _comment(f"Columns that feed nothing: {', '.join(unused)}")
    for guess in entry.guesses:
        yield from _comment(f"CHECK: {guess}")
    for question in entry.questions:
        yield from _comment(f"UNDECIDED: {question}")
    ordered = {name: entry.settings[name] for name in _ORDER if name in entry.settings}
    for path in entry.paths:
        for sheet in entry.sheets or [""]:
            settings = {"table": entry.table, "path": path, "sheet": sheet}
            settings |= ordered | entry.settings
            lines = [f"{name} = {_toml(value)}" for name, value in settings.items() if value]
            yield from (("" if entry.is_usable else "# ") + one for one in ["[[source]]", *lines])


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {_toml(one)}" for name, one in value.items()) + " }"
    return tomlkit.item(value).as_string()


def _comment(text: str) -> list[str]:
    plain = re.sub(r"[\x00-\x1f\x7f]", " ", text)
    return textwrap.wrap(plain, 100, initial_indent="# ", subsequent_indent="#   ")
