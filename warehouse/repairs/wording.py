"""Deciding which wordings of a work order mean the same action.

Merging two actions sends a crew to the wrong part, while failing to merge only splits the evidence.
So numbers, letters, sides and the order of the nouns always count.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from warehouse.repairs import lexicon

_PHRASES = [(re.compile(pattern), usual) for pattern, usual in lexicon.PHRASES.items()]
_VERB_FORMS = {
    form: verb
    for verb in lexicon.VERBS
    for root in (verb.removesuffix("e"), verb + verb[-1])
    for form in (verb, f"{root}ed", f"{root}ing")
    if form == verb or form not in lexicon.REAL_WORDS
}


def words_of(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())
    for pattern, usual in _PHRASES:
        text = pattern.sub(usual, text)
    return re.findall(r"\d+|[^\s\d!-*,-/:-@\[-`{-~]+", text)


def stem(word: str) -> str:
    """The word without tense or plural, and spelt out if it is an abbreviation."""
    word = _VERB_FORMS.get(word, word)
    if word not in lexicon.SYNONYMS and len(word) > 3 and re.search(r"[^siu]s$", word):
        word = word[:-1]
    return lexicon.SYNONYMS.get(word, word)


def key_of(words: Sequence[str]) -> str:
    """What all wordings of one action share.

    >>> key_of(words_of("Worn brgs on L/H generator changed")) == key_of(
    ...     words_of("Replace left generator bearing"))
    True
    """
    kept = [stem(word) for word in words if word not in lexicon.FILLERS] or list(words)
    verb = []
    if kept and (kept[0] in lexicon.VERBS or kept[-1] in lexicon.VERBS):
        verb = [kept.pop(0 if kept[0] in lexicon.VERBS else -1)]
    if verb == ["replace"]:
        kept = [word for word in kept if word not in lexicon.REASONS]
    if kept and "to" in (kept[0], kept[-1]):
        kept.remove("to")
    links = [place for place, word in enumerate(kept[:-1]) if word in lexicon.PREPOSITIONS]
    if len(links) == 1:
        kept = kept[links[0] + 1 :] + kept[: links[0]]
    if sum(word in lexicon.SIDES for word in kept) == 1:
        kept.sort(key=lambda word: word not in lexicon.SIDES)
    # Spaces come and go in "air cleaner", but "1 2" is not "12", nor "blade a" "bladea".
    return "".join(f" {w} " if w.isdigit() or len(w) == 1 else w for w in verb + kept)


def actions_in(text: str) -> list[str]:
    """The text, or its parts if each starts with a verb: "Replace pump; reset converter"."""
    parts = [part for part in re.split(r"(?i)\s*(?:[;,&+\n]|\band\b)\s*", text) if part]
    are_actions = (len(w := words_of(part)) > 1 and stem(w[0]) in lexicon.VERBS for part in parts)
    return parts if len(parts) > 1 and all(are_actions) else [text]


def slips(counts: Counter[str]) -> dict[str, list[str]]:
    """For each word that may be mistyped, the words that could have been meant."""
    known = sorted({*counts, *lexicon.REAL_WORDS, *_VERB_FORMS})
    known = [w for w in known if len(w) >= 4 and (counts[w] > 1 or _is_real(w)) and w.isalpha()]
    return {
        word: [
            other
            for other, *_ in process.extract(
                word, known, scorer=OSA.distance, score_cutoff=1, limit=None
            )
            if _is_slip(word, other)
        ]
        for word in counts
        if len(word) >= 3 and word.isalpha() and not _is_real(word)
    }


def _is_real(word: str) -> bool:
    return stem(word) in lexicon.REAL_WORDS


def _is_slip(word: str, meant: str) -> bool:
    """Of two words one edit apart. A letter at either end may name a part: hspump, bladea."""
    if len(word) < len(meant):
        return word != meant[:-1] or _is_real(meant)
    if sorted(word) == sorted(meant):
        return word != meant
    return len(word) >= 6 and word[0] == meant[0] and word[-1] == meant[-1]
