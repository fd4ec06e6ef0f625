"""Errors as a PostgreSQL client expects them: a SQLSTATE code and a message."""

import logging
import re

import duckdb

log = logging.getLogger("gridvitals")

UNSUPPORTED = "0A000"
PROTOCOL_VIOLATION = "08P01"
INVALID_VALUE = "22023"
READ_ONLY = "25006"
FORBIDDEN = "42501"
SYNTAX = "42601"
OUT_OF_MEMORY = "53200"
TOO_MUCH = "54000"
TOO_COMPLEX = "54001"
CANCELED = "57014"
INTERNAL = "XX000"

# Arrow passes DuckDB's errors on as text, so the text is what tells them apart. First match wins.
_CODES = {
    r"INTERRUPT": CANCELED,
    r"Out of Memory": OUT_OF_MEMORY,
    r"Permission": FORBIDDEN,
    r"Parser|Syntax": SYNTAX,
    r"Catalog.*(Table with name|Schema with name)|Binder.*(Catalog|Referenced table)": "42P01",
    r"Catalog.*Function with name|Binder.*(No function matches|Cannot compare|Macro)": "42883",
    r"Catalog": "42704",
    r"Binder.*(Referenced column|does not have a column)": "42703",
    r"Binder.*Ambiguous": "42702",
    r"Binder.*(GROUP BY|aggregate)": "42803",
    r"Binder": "42000",
    r"Invalid Input Error: division by zero": "22012",
    r"Invalid Input.*More than one row": "21000",
    r"Conversion.*(timestamp|date|time) field": "22007",
    r"Out of Range|Conversion.*out of range": "22003",
    r"Conversion": "22P02",
    r"Invalid Input": INVALID_VALUE,
    r"Not implemented": UNSUPPORTED,
    r"IO Error": "58030",
    r"INTERNAL|FATAL": INTERNAL,
}


class SqlError(Exception):
    """Ends the statement. The session goes on."""

    severity = "ERROR"

    def __init__(self, code: str, message: str, routine: str = "") -> None:
        super().__init__(message)
        self.code, self.routine = code, routine


class Fatal(SqlError):
    """Ends the connection."""

    severity = "FATAL"


def explain(error: Exception) -> SqlError:
    """Whatever a statement raised, as something to tell the client."""
    if isinstance(error, SqlError):
        return error
    if isinstance(error, RecursionError):
        return SqlError(TOO_COMPLEX, "the statement is nested too deeply")
    if isinstance(error, UnicodeError):
        return SqlError("22021", 'invalid byte sequence for encoding "UTF8"')
    # DuckDB quotes the rewritten statement, which the client would not recognise.
    text = str(error).split("\n\nLINE ")[0]
    code = next((code for pattern, code in _CODES.items() if re.match(pattern, text)), None)
    if code == OUT_OF_MEMORY or isinstance(error, MemoryError) or "bad_alloc" in text:
        return SqlError(
            OUT_OF_MEMORY, "out of memory: the query needs more than serve.memory_limit allows"
        )
    if code is None and not isinstance(error, duckdb.Error):
        log.error("A statement failed unexpectedly", exc_info=error)
    return SqlError(code or INTERNAL, re.sub(r"^[\w ]+ Error: ", "", text))
