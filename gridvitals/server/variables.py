"""One session's settings: what SET changes and SHOW shows. None of them reaches another session."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from gridvitals.server import USER
from gridvitals.server.dialect.lexer import split, unquote
from gridvitals.server.errors import FORBIDDEN, INVALID_VALUE, SqlError
from gridvitals.server.scratch import scratch
from warehouse.release import RELEASE

_MAX_LENGTH = 1000
_REPORTED = (
    "application_name", "client_encoding", "DateStyle", "default_transaction_read_only",
    "integer_datetimes", "IntervalStyle", "is_superuser", "server_encoding", "server_version",
    "session_authorization", "standard_conforming_strings", "TimeZone",
)  # fmt: skip
SPELLINGS = {name.lower(): name for name in _REPORTED}

_FIXED = {
    # The value, and the requests that it satisfies.
    "client_encoding": ("UTF8", r"utf-?8|unicode|sql_ascii"),
    "datestyle": ("ISO, MDY", r"iso(, ?(mdy|ymd|dmy))?"),
    "intervalstyle": ("postgres", "postgres"),
    "bytea_output": ("hex", "hex"),
    "standard_conforming_strings": ("on", "on|true"),
    "session_authorization": (USER, USER),
    "role": ("none", f"none|{USER}"),
    # Every transaction reads one build and writes nothing, whatever a driver asks for.
    "transaction_isolation": ("repeatable read", ".*"),
    "default_transaction_isolation": ("repeatable read", ".*"),
    "transaction_read_only": ("on", ".*"),
    "default_transaction_read_only": ("on", ".*"),
}
_FACTS = {
    "server_encoding": "UTF8", "integer_datetimes": "on", "is_superuser": "off",
    "max_identifier_length": "63", "lc_collate": "C", "lc_ctype": "C", "max_index_keys": "32",
}  # fmt: skip
_WITHOUT_EFFECT = {
    "application_name": "", "extra_float_digits": "1", "client_min_messages": "notice",
    "lock_timeout": "0", "idle_in_transaction_session_timeout": "0", "idle_session_timeout": "0",
    "transaction_timeout": "0", "jit": "off", "geqo": "on", "work_mem": "4MB",
    "enable_seqscan": "on", "enable_nestloop": "on", "row_security": "on",
    "synchronize_seqscans": "on", "escape_string_warning": "on", "check_function_bodies": "on",
    "lc_messages": "C", "lc_monetary": "C", "lc_numeric": "C", "lc_time": "C",
}  # fmt: skip
_SECONDS = {"us": 1e-6, "": 1e-3, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": 86400}


class Variables:
    def __init__(self, postgres_version: str, startup: dict[str, str]) -> None:
        major, minor = map(int, [*re.findall(r"\d+", postgres_version), "0"][:2])
        self.values = (
            {name: value for name, (value, _) in _FIXED.items()}
            | _FACTS
            | _WITHOUT_EFFECT
            | {"timezone": "UTC", "search_path": '"$user", public', "statement_timeout": "0"}
            | {"server_version": f"{major}.{minor} (gridvitals {RELEASE})"}
            | {"server_version_num": str(major * 10_000 + minor)}
        )
        self.local: dict[str, str] = {}
        """What SET LOCAL has laid over them until the transaction ends."""
        options = re.findall(r"(?:-c ?|--)([\w.]+)=((?:\\.|\S)*)", startup.get("options", ""))
        for name, value in [*options, *startup.items()]:
            # The client is told the values in force, and drivers go by those.
            with suppress(SqlError):
                self.set(name, value.replace("\\ ", " "))
        self._defaults = dict(self.values)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.values

    def get(self, name: str) -> str:
        return self.local.get(name.lower(), self.values[self._known(name)])

    def set(self, name: str, value: str | None, *, is_local: bool = False) -> None:
        """None sets it back to what the session began with."""
        name = self._known(name)
        value = self._defaults[name] if value is None else _checked(name, value)
        self.local.pop(name, None)
        (self.local if is_local else self.values)[name] = value

    def reset(self) -> None:
        self.values, self.local = dict(self._defaults), {}

    def reported(self) -> dict[str, str]:
        """Those that a client is told about whenever they change."""
        return {name: self.get(name) for name in _REPORTED}

    @property
    def time_zone(self) -> str:
        return self.get("timezone")

    @property
    def search_path(self) -> tuple[str, ...]:
        names = [unquote(word) for part in split(self.get("search_path")) for word in part.words]
        return tuple(name for name in names if name in ("public", "live"))

    @property
    def timeout_seconds(self) -> float:
        """0 for none."""
        return _seconds(self.get("statement_timeout")) or 0

    def _known(self, name: str) -> str:
        if name not in self:
            raise SqlError("42704", f'unrecognized configuration parameter "{name}"')
        return name.lower()


def _checked(name: str, value: str) -> str:
    if name in _FACTS or name.startswith("server_version"):
        raise SqlError("55P02", f'parameter "{name}" cannot be changed')
    if name in _FIXED:
        fixed, requests = _FIXED[name]
        if not re.fullmatch(requests, value.strip("'"), re.IGNORECASE):
            code = FORBIDDEN if name in ("role", "session_authorization") else INVALID_VALUE
            raise SqlError(code, f'parameter "{name}" can only be "{fixed}"')
        return fixed
    checks: dict[str, Callable[[str], str | None]] = {
        "timezone": _time_zone,
        "statement_timeout": lambda text: None if _seconds(text) is None else text,
        "search_path": lambda text: text if len(split(text)) <= 1 else None,
    }
    checked = checks.get(name, str)(value) if len(value) <= _MAX_LENGTH else None
    if checked is None:
        raise SqlError(INVALID_VALUE, f'invalid value for parameter "{name}": "{value[:100]}"')
    return checked


def _seconds(text: str) -> float | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", text)
    return float(found[1]) * _SECONDS[found[2]] if found and found[2] in _SECONDS else None


def _time_zone(text: str) -> str | None:
    if offset := re.fullmatch(r"(?i)(GMT|UTC)?([-+]?\d\d?)(:00)?", text):
        # A plain number counts hours east; the other forms, like `Etc/GMT+2`, count west.
        west = int(offset[2]) if offset[1] or offset[3] else -int(offset[2])
        text = f"Etc/GMT{west:+d}" if west else "UTC"
    if text.lower().removeprefix("etc/") in ("utc", "gmt", "z"):
        return "UTC"
    return _zones().get(text.lower())


@cache
def _zones() -> dict[str, str]:
    with scratch() as cursor:
        return dict(cursor.execute("SELECT lower(name), name FROM pg_timezone_names()").fetchall())
