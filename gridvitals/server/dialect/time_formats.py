"""PostgreSQL's patterns for times, such as `YYYY-MM-DD HH24:MI`, as DuckDB expressions."""

import re

from gridvitals.server.errors import UNSUPPORTED, SqlError
from warehouse.quoting import literal

_NUMBERS = {
    "YYYY": "%Y", "IYYY": "%G", "YY": "%y", "MM": "%m", "DDD": "%j", "DD": "%d", "ID": "%u",
    "IW": "%V", "HH24": "%H", "HH12": "%I", "HH": "%I", "MI": "%M", "SS": "%S", "MS": "%g",
    "US": "%f", "FF3": "%g", "FF6": "%f",
}  # fmt: skip
_NAMES = {"MONTH": "%B", "MON": "%b", "DAY": "%A", "DY": "%a", "AM": "%p", "PM": "%p"}
_COMPUTED = {
    "Q": "quarter($1)::VARCHAR",
    "D": "(dayofweek($1) + 1)::VARCHAR",
    "W": "((day($1) + 6) // 7)::VARCHAR",
    "WW": "printf('%02d', (dayofyear($1) + 6) // 7)",
    "OF": "strftime($1, '%z')",
}
_MISSING = ["TZH", "TZM", "TZ", "SSSS", "IDDD", "IYY", "IY", "YYY", "Y", "CC", "RM", "TH", "J", "I"]
_FIELDS = "|".join(sorted([*_NUMBERS, *_NAMES, *_COMPUTED, *_MISSING], key=len, reverse=True))
_PIECE = re.compile(rf'(?is)(?P<trim>FM)?(?P<field>{_FIELDS})|"(?P<quoted>[^"]*)"|.')


def to_char(pattern: str) -> str:
    """SQL that writes the time `$1` by the pattern."""
    pieces = list(_PIECE.finditer(pattern))
    if re.fullmatch(r"(?i)(FM|MI|PR|EEEE|[09.,DGSL%$ ])*", pattern) and re.search("[09]", pattern):
        raise SqlError(UNSUPPORTED, "to_char formats times only; use round() for a number")
    return " || ".join(map(_written, pieces)) or "''"


def strptime_format(pattern: str) -> str:
    codes = _NUMBERS | _NAMES
    return "".join(
        _known(codes, piece["field"]) if piece["field"] else _text(piece).replace("%", "%%")
        for piece in _PIECE.finditer(pattern)
    )


def _written(piece: re.Match[str]) -> str:
    field = piece["field"]
    if not field:
        return literal(_text(piece))
    if code := _NAMES.get(field.upper()):
        name = f"strftime($1, '{code}')"
        name = (
            f"upper({name})" if field.isupper() else f"lower({name})" if field.islower() else name
        )
        return f"rpad({name}, 9, ' ')" if code in ("%B", "%A") and not piece["trim"] else name
    code = _NUMBERS.get(field.upper())
    number = f"strftime($1, '{code}')" if code else _known(_COMPUTED, field)
    return f"{number}::INTEGER::VARCHAR" if piece["trim"] else number


def _known(fields: dict[str, str], field: str) -> str:
    if field.upper() not in fields:
        raise SqlError(UNSUPPORTED, f'the time pattern "{field}" is not supported')
    return fields[field.upper()]


def _text(piece: re.Match[str]) -> str:
    return piece[0] if piece["quoted"] is None else piece["quoted"]
