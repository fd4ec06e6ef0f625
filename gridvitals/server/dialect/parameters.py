"""Parameters as quoted constants, which is what lets DuckDB push them down to the scan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from psycopg import postgres, pq
from psycopg.adapt import PyFormat, Transformer

from gridvitals.server.dialect.lexer import MAX_TOKENS, Statement, parameter_number, split
from gridvitals.server.errors import TOO_MUCH, SqlError
from warehouse.quoting import literal

# As text these would stop DuckDB from comparing them with a time or a number.
_UNTYPED = {"text", "varchar", "bpchar", "name", "unknown"}
_MAX_BOUND_CHARACTERS = 64_000_000
# pgJDBC sends a date as "2019-01-01 +00".
_DATE_WITH_OFFSET = re.compile(r"(\d{4}-\d\d-\d\d) ([-+]\d\d(?::\d\d)?)")


@dataclass(frozen=True)
class Parameter:
    oid: int
    format: int = 0
    value: bytes | None = None

    def sql(self) -> str:
        known = postgres.types.get(self.oid)
        type_name = known and known.name + ("[]" if self.oid == known.array_oid else "")
        if self.value is None:
            return f"cast(null as {type_name})" if type_name else "null"
        text = self._from_binary(self.value) if self.format and known else self.value.decode()
        if "\0" in text:
            raise SqlError("22021", 'invalid byte sequence for encoding "UTF8": 0x00')
        if type_name in (None, "date", "timestamp", "timestamptz") and (
            date := _DATE_WITH_OFFSET.fullmatch(text)
        ):
            text = f"{date[1]} 00:00:00{date[2]}"
        if type_name is None or type_name in _UNTYPED:
            return literal(text)
        return f"cast({literal(text)} as {type_name})"

    def _from_binary(self, value: bytes) -> str:
        if self.oid == postgres.types["bytea"].oid:  # with no connection psycopg writes octal
            return "\\x" + value.hex()
        codec = Transformer()
        try:
            loaded = codec.get_loader(self.oid, pq.Format.BINARY).load(value)
            return bytes(codec.get_dumper(loaded, PyFormat.TEXT).dump(loaded) or b"").decode()
        except Exception:
            raise SqlError("22P03", "incorrect binary data format in a parameter") from None


def substitute(statement: Statement, values: Sequence[str]) -> Statement:
    """The statement with SQL expressions in the place of `$1`, `$2` and so on."""
    if statement.parameter_count > len(values):
        raise SqlError("42P02", f"there is no parameter ${statement.parameter_count}")
    if not statement.parameter_count:
        return statement
    expressions = [split(f"({value})")[0].tokens for value in values]
    tokens: list[str] = []
    size = 0
    for token in statement.tokens:
        number = parameter_number(token)
        tokens += expressions[number - 1] if number else [token]
        size += len(values[number - 1]) if number else 0
        if size > _MAX_BOUND_CHARACTERS:
            raise SqlError(TOO_MUCH, "with its parameters the statement is longer than 64 MB")
    return Statement(tuple(tokens))


def array_elements(text: str) -> list[str | None]:
    """The elements of an array constant such as `{a,"b c",NULL}`."""
    if 3 * text.count(",") > MAX_TOKENS:
        raise SqlError(TOO_MUCH, f"an array constant may have at most {MAX_TOKENS // 3} elements")
    loader = Transformer().get_loader(postgres.types["text"].array_oid, pq.Format.TEXT)
    try:
        elements = loader.load(text.encode())
        return [
            element and element.strip(" ") if '"' not in text else element for element in elements
        ]
    except Exception:
        raise SqlError("22P02", f'malformed array literal: "{text}"') from None
