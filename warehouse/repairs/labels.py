"""Giving each wording of the work orders its action labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import pyarrow as pa

from udfs.repairs import NO_REPAIR
from warehouse.build import Build
from warehouse.quoting import literal
from warehouse.repairs.lexicon import PLANNED
from warehouse.repairs.wording import actions_in, key_of, slips, stem, words_of


class Wording(NamedTuple):
    text: str
    component: str | None
    orders: int


class Labeller:
    def __init__(
        self, wordings: Sequence[Wording], mapping: Iterable[tuple[str, str | None]] = ()
    ) -> None:
        self._words = cache(words_of)
        self._components = defaultdict(set)
        for text, component, _ in wordings:
            if component:
                self._components[self._key(text)].add(self._key(component))
        spellings: Counter[str] = Counter()
        for text, component, orders in wordings:
            spellings.update(dict.fromkeys(self._parts(text, component), orders))
        words: Counter[str] = Counter()
        self._orders: Counter[str] = Counter()
        for spelling, orders in spellings.items():
            words.update(dict.fromkeys(self._words(spelling), orders))
            self._orders[self._key(spelling)] += orders
        self._slips = slips(words)
        self._usual: dict[str, str] = {}
        for spelling in sorted(spellings, key=lambda s: (-spellings[s], len(s), s)):
            self._usual.setdefault(self._key(spelling), spelling)

        self._by_text: dict[str, list[str | None]] = defaultdict(list)
        for text, action in mapping:
            self._by_text[text].append(action)
        self._by_key: dict[str, list[str | None]] = {
            self._key(a): [a] for given in self._by_text.values() for a in given if a
        }
        self._by_key |= {self._key(text): given for text, given in self._by_text.items()}

    def label(self, text: str, component: str | None = None) -> dict[str | None, bool]:
        """The text's labels, each with whether the user's mapping gave it."""
        if given := self._by_text.get(text) or self._by_key.get(self._key(text)):
            return dict.fromkeys(given, True)
        labels: dict[str | None, bool] = {}
        for part in self._parts(text, component):
            keys = self._key(part), self._corrected_key(part)
            if given := self._by_key.get(keys[0]) or self._by_key.get(keys[1]):
                labels |= dict.fromkeys(given, True)
            else:
                labels[self._usual[keys[1]]] = False
        return labels

    def _key(self, text: str) -> str:
        return key_of(self._words(text)) or text

    def _corrected_key(self, text: str) -> str:
        """The key of a far more frequent action that one slip of the finger explains, if any."""
        words, own = self._words(text), self._key(text)
        meant = [
            key_of([*words[:place], other, *words[place + 1 :]])
            for place, word in enumerate(words)
            for other in self._slips.get(word, ())
        ]
        likeliest = max(meant, key=lambda key: (self._orders[key], key), default=own)
        return likeliest if self._orders[likeliest] >= max(1, 2 * self._orders[own]) else own

    def _parts(self, text: str, component: str | None) -> list[str]:
        parts = [" ".join(part.split()) for part in actions_in(text)]
        # "Replaced" on a gearbox and on a generator are two actions.
        if component and len(self._components[self._key(text)]) > 1 and len(parts) == 1:
            is_named = {*map(stem, self._words(component))} <= {*map(stem, self._words(text))}
            return parts if is_named else [f"{parts[0]} ({component})"]
        return parts


def label_wordings(build: Build) -> pa.Table:
    """`action_labels`. The manager's wordings count for nothing, so they never rename a label."""
    wordings = [
        Wording(*row)
        for row in build.query(
            """SELECT text, component, sum(orders) FROM (
                   SELECT action AS text, component, 1 AS orders FROM repairs
                   WHERE ts <= build_as_of()
                   UNION ALL SELECT unnest([action, correct_action]), NULL, 0 FROM feedback
               ) WHERE text IS NOT NULL AND (orders = 1 OR text <> ?)
               GROUP BY text, component ORDER BY text, component""",
            [NO_REPAIR],
        )
    ]
    labeller = Labeller(wordings, build.query("FROM action_mapping ORDER BY text, action"))
    rows = [
        {**wording._asdict(), "action": action, "is_mapped": is_mapped}
        for wording in wordings
        for action, is_mapped in labeller.label(wording.text, wording.component).items()
    ]
    texts = [(name, pa.string()) for name in ("text", "component", "action")]
    return pa.Table.from_pylist(
        rows, pa.schema([*texts, ("is_mapped", pa.bool_()), ("orders", pa.int64())])
    )


LABELLED_REPAIRS = f"""
    SELECT repairs.asset_id, repairs.ts, labels.action,
        bool_and(coalesce(is_planned, regexp_matches(text, {literal(PLANNED)}))) AS is_planned
    FROM repairs JOIN action_labels AS labels
        ON labels.text = repairs.action AND labels.component IS NOT DISTINCT FROM repairs.component
    WHERE labels.action IS NOT NULL AND repairs.ts <= build_as_of()
    GROUP BY repairs.asset_id, repairs.ts, labels.action"""
"""`repair_actions`. Work that one log lists as planned and another as a failure is unplanned."""
