"""Patterns for file names, which also take in next month's export."""

import glob
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from warehouse.loading.patterns import to_regex

_MONTH = r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?![a-z])"
_DATE = re.compile(rf"(?i)(?<![a-z\d])(19|20)\d\d([-_.T]?\d\d){{0,5}}(?!\d)|{_MONTH}")
_FILLER = r"(?i)(sheet|tabelle|feuil|page|part|export|chunk|batch|week|month|day|data|q)?[\W_\d]*"
_WORDS = re.compile(r"[^\W_]+|.")


def without_dates(name: str) -> str:
    return _DATE.sub("", name).strip("-_. ")


def names_something(text: str) -> bool:
    """Whether a text is more than a date, or a word such as `Sheet2` or `part-3`."""
    rest = without_dates(text)
    return bool(re.fullmatch(r"\d[\d_]*", rest)) or not re.fullmatch(_FILLER, rest)


def assets_in(files: Sequence[str], known: Collection[str]) -> dict[str, str]:
    """Each file's asset: a known one in its path, or else the part in which the paths differ."""
    found = {path: _known_in(path, known) for path in files}
    if all(found.values()):
        return found
    words = [_WORDS.findall(_DATE.sub("\0", path)) for path in files]
    start = len(_shared(words))
    end = len(_shared([one[start:][::-1] for one in words]))
    if len(set(map(tuple, words))) == 1 or re.fullmatch(
        r"(?i)(part|chunk|batch|page|week|month|day)\W?_?", "".join(words[0][:start][-2:])
    ):
        return {}
    differing = ("".join(one[start : len(one) - end]) for one in words)
    ids = [re.split("[\0/]", text.lstrip("\0-_. /"))[0].strip("-_. ") for text in differing]
    return dict(zip(files, ids, strict=True)) if all(map(names_something, ids)) else {}


def patterns(
    files: Sequence[str], from_name: Mapping[str, Mapping[str, str]], others: Collection[str]
) -> list[str]:
    """As few patterns as match the files, with what their names give, and none of the others."""

    def is_right(pattern: str, own: Sequence[str]) -> bool:
        regex = re.compile(to_regex(pattern))
        taken = ((regex.match(path), from_name.get(path, {})) for path in own)
        return all(one and one.groupdict() == meant for one, meant in taken) and not any(
            map(regex.match, others)
        )

    shapes = {path: _shape(path, from_name.get(path, {})) for path in files}
    joined = _joined(list(shapes.values()))
    # That would take in whatever else is put in the folder later.
    is_too_wide = re.fullmatch(r"(data/)?\*[.\w]*", joined) and len(set(shapes.values())) <= 5
    if is_right(joined, files) and not is_too_wide:
        return [joined]
    alike: dict[str, list[str]] = {}
    for path, shape in shapes.items():
        alike.setdefault(shape, []).append(path)
    return [
        pattern
        for shape, own in alike.items()
        for pattern in (
            [shape]
            if is_right(shape, own)
            else [_shape(path, from_name.get(path, {}), keeps_dates=True) for path in own]
        )
    ]


def _known_in(path: str, known: Collection[str]) -> str:
    """The longest run of whole words that is a known asset."""
    words = _WORDS.findall(path)
    spans = ((a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1))
    dates = [date[0] for date in _DATE.finditer(path) if len(date[0]) > 4]
    runs = (run for a, b in spans if (run := "".join(words[a:b])) in known)
    return max((run for run in runs if not any(run in d for d in dates)), key=len, default="")


def _shape(path: str, values: Mapping[str, str], keeps_dates: bool = False) -> str:
    """The path with its values as `{column}`, and a `?` for each digit or letter of a date."""

    def masked(text: str) -> str:
        text = glob.escape(text).replace("{", "[{]")
        return text if keeps_dates else _DATE.sub(lambda d: re.sub(r"[^\W_]", "?", d[0]), text)

    for name, value in values.items():
        *_, at = re.finditer(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", path)
        return f"{masked(path[: at.start()])}{{{name}}}{masked(path[at.end() :])}"
    return masked(path)


def _shared(lists: list[list[str]]) -> list[str]:
    """The words with which all the lists begin."""
    return [same[0] for same in takewhile(lambda at: len(set(at)) == 1, zip(*lists, strict=False))]


def _joined(shapes: list[str]) -> str:
    """What the shapes share at both ends, around a `*`."""
    words = [re.findall(r"\{\w+\}|\[.\]|[^\W_]+|.", shape) for shape in shapes]
    start = _shared(words)
    end = _shared([one[len(start) :][::-1] for one in words])[::-1]
    joined = "".join([*start, "*" * (len(set(shapes)) > 1), *end])
    return joined if "{" in joined else re.sub(r"[?*]([-_.?*]*[?*])?", "*", joined)
