"""Putting one question to the catalog's PostgreSQL, and passing its rows on as they are.

libpq cannot ask for some columns in binary and others in text, as drivers do, so this speaks the
protocol itself. Each question gets a new connection: nothing can carry over to another client.
"""

import socket
import struct
from collections.abc import Sequence
from pathlib import Path

from gridvitals.server import DATABASE, USER
from gridvitals.server.database import Watch
from gridvitals.server.dialect.parameters import Parameter
from gridvitals.server.errors import TOO_MUCH, UNSUPPORTED, SqlError
from gridvitals.server.protocol.login import CANCEL_REQUEST
from gridvitals.server.protocol.wire import Channel, Fields, counted, each, message
from gridvitals.server.results.rows import Rows
from gridvitals.server.results.types import Column

_MAX_ANSWER_BYTES = 16_000_000


class RelayedRows(Rows):
    def __init__(self, columns: list[Column], formats: list[int], messages: list[bytes]) -> None:
        self.columns, self._formats, self._messages = columns, formats, messages

    def read(self, limit: int, formats: list[int]) -> tuple[int, bytes]:
        if formats != self._formats:
            raise SqlError(UNSUPPORTED, "a cursor over the catalog keeps its declared format")
        taken, self._messages = self._messages[:limit], self._messages[limit:]
        return len(taken), b"".join(taken)


class Relay:
    def __init__(self, path: Path, settings: dict[str, str], watch: Watch) -> None:
        self._path, self._settings, self._watch = path, settings, watch

    def query(self, sql: str, parameters: Sequence[Parameter], formats: list[int]) -> Rows:
        answers = self._run(sql, parameters, formats)
        columns = _columns(answers)
        rows = [message(kind, fields.body) for kind, fields in answers if kind == b"D"]
        return RelayedRows(columns, each(formats, len(columns)), rows)

    def describe(self, sql: str, oids: list[int]) -> tuple[list[int], list[Column]]:
        """The types of the parameters, and the columns."""
        answers = self._ask(message(b"P", "", sql, counted("i", oids)), message(b"D", b"S", ""))
        fields = dict(answers)[b"t"]
        return [fields.int32() for _ in range(fields.int16())], _columns(answers)

    def show(self, name: str) -> str:
        answers = self._run("SELECT current_setting($1)", [Parameter(0, 0, name.encode())], [])
        fields = dict(answers)[b"D"]
        fields.int16()
        return (fields.value() or b"").decode()

    def _run(
        self, sql: str, parameters: Sequence[Parameter], formats: list[int]
    ) -> list[tuple[bytes, Fields]]:
        values = [
            struct.pack("!i", -1 if p.value is None else len(p.value)) + (p.value or b"")
            for p in parameters
        ]
        given = counted("H", [p.format for p in parameters]), struct.pack("!H", len(values))
        return self._ask(
            message(b"P", "", sql, counted("i", [p.oid for p in parameters])),
            message(b"B", "", "", *given, *values, counted("H", formats)),
            message(b"D", b"P", ""),
            message(b"E", "", struct.pack("!i", 0)),
        )

    def _ask(self, *messages: bytes) -> list[tuple[bytes, Fields]]:
        settings = {"user": USER, "database": DATABASE, **self._settings}
        pairs = [text for pair in settings.items() for text in pair]
        try:
            with self._connect() as connection:
                channel = Channel(connection, _MAX_ANSWER_BYTES)
                connection.sendall(message(b"", struct.pack("!I", 3 << 16), *pairs, b"\0"))
                key = dict(_until_ready(channel))[b"K"].body
                self._watch(lambda: self._cancel(key))
                try:
                    connection.sendall(b"".join([*messages, message(b"S")]))
                    return _until_ready(channel)
                finally:
                    connection.sendall(message(b"X"))
        except OSError:
            raise SqlError("58000", "the catalog server went away; try again") from None
        except SqlError as error:  # what ends the relay's connection does not end the client's
            raise SqlError(error.code, str(error)) from None

    def _cancel(self, key: bytes) -> None:
        with self._connect() as connection:
            connection.sendall(message(b"", struct.pack("!I", CANCEL_REQUEST), key))

    def _connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(str(self._path))
        except OSError:
            connection.close()
            raise
        return connection


def _until_ready(channel: Channel) -> list[tuple[bytes, Fields]]:
    answers, size = [], 0
    while (answer := channel.receive())[0] != b"Z":
        kind, fields = answer
        if kind == b"E":
            details = {item[0]: item[1:] for item in iter(fields.text, "")}
            raise SqlError(details["C"], details["M"])
        size += len(fields.body) + 100
        if size > _MAX_ANSWER_BYTES:
            raise SqlError(TOO_MUCH, "the catalog's answer is larger than 16 MB")
        answers.append(answer)
    return answers


def _columns(answers: list[tuple[bytes, Fields]]) -> list[Column]:
    fields = dict(answers).get(b"T", Fields(b"\0\0"))
    return [
        Column(fields.text(), *struct.unpack("!6xihi2x", fields.take(18)))
        for _ in range(fields.int16())
    ]
