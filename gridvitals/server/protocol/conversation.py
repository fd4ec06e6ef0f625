"""The messages of a client that has logged in: simple queries, and the extended protocol."""

from collections.abc import Callable
from dataclasses import replace

from gridvitals.server import commands
from gridvitals.server.dialect.lexer import Statement, split
from gridvitals.server.dialect.parameters import Parameter
from gridvitals.server.errors import PROTOCOL_VIOLATION, SYNTAX, UNSUPPORTED, Fatal, SqlError
from gridvitals.server.portals import Outcome, Portal, Prepared
from gridvitals.server.protocol.wire import (
    Channel,
    Fields,
    counted,
    each,
    error_response,
    message,
    row_description,
)
from gridvitals.server.results.types import TEXT, Column
from gridvitals.server.session import Session


class Conversation:
    def __init__(self, channel: Channel, session: Session) -> None:
        self._channel, self._session = channel, session
        self._reported: dict[str, str] = {}
        self._is_skipping = False
        """After an error in the extended protocol, everything up to the next Sync is ignored."""
        self._handlers: dict[bytes, Callable[[Fields], None]] = {
            b"Q": self._query,
            b"P": self._parse,
            b"B": self._bind,
            b"D": self._describe,
            b"E": self._execute,
            b"C": self._close,
            b"F": self._function_call,
            b"H": lambda _: channel.flush(),
            b"S": lambda _: None,
        }

    def run(self) -> None:
        self._ready()
        while (received := self._receive())[0] != b"X":
            kind, fields = received
            if kind not in self._handlers:
                raise Fatal(PROTOCOL_VIOLATION, f"invalid frontend message type {kind[0]}")
            if self._is_skipping and kind != b"S":
                continue
            self._session.start_clock()
            try:
                self._handlers[kind](fields)
            except (Fatal, ConnectionError):
                raise
            except Exception as error:
                self._channel.send(error_response(self._session.fail(error)))
                self._channel.flush()
                self._is_skipping = True
            finally:
                self._session.stop_clock()
            if kind in b"QSF":
                self._ready()

    def _receive(self) -> tuple[bytes, Fields]:
        settings = self._session.settings
        while True:
            self._channel.socket.settimeout(settings.idle_transaction_seconds)
            try:
                received = self._channel.receive()
            except TimeoutError:
                if self._session.holds_replaced_build():
                    raise Fatal(
                        "25P03",
                        "terminating connection: it sat idle in a transaction on a build that "
                        "has been replaced",
                    ) from None
            else:
                # A client that stops reading its rows must not hold its build for ever either.
                self._channel.socket.settimeout(settings.statement_seconds)
                return received

    def _ready(self) -> None:
        self._is_skipping = False
        status = self._session.settle()
        reported = self._session.variables.reported()
        for name, value in reported.items() - self._reported.items():
            self._channel.send(message(b"S", name, value))
        self._reported = reported
        self._channel.send(message(b"Z", status.encode()))
        self._channel.flush()

    def _query(self, fields: Fields) -> None:
        statements = split(fields.text())
        self._session.prepared.discard("")
        for statement in statements or [Statement(())]:
            self._session.start_clock()
            portal = Portal(Prepared(statement))
            self._session.portals.add("", portal)
            outcome = self._start(portal)
            if outcome.rows:
                self._channel.send(row_description(outcome.rows.columns, outcome.formats))
            self._send(outcome, None)
        self._session.portals.discard("")

    def _parse(self, fields: Fields) -> None:
        name, statements = fields.text(), split(fields.text())
        if len(statements) > 1:
            raise SqlError(SYNTAX, "cannot insert multiple commands into a prepared statement")
        oids = [fields.int32() for _ in range(fields.int16())]
        self._session.prepared.add(
            name, Prepared(statements[0] if statements else Statement(()), oids)
        )
        self._channel.send(message(b"1"))

    def _bind(self, fields: Fields) -> None:
        name, prepared = fields.text(), self._session.prepared.get(fields.text())
        formats = [fields.int16() for _ in range(fields.int16())]
        values = [fields.value() for _ in range(fields.int16())]
        result_formats = [fields.int16() for _ in range(fields.int16())]
        if len(values) != len(prepared.oids):
            raise SqlError(
                PROTOCOL_VIOLATION,
                f"bind message supplies {len(values)} parameters, "
                f"but the statement requires {len(prepared.oids)}",
            )
        formats = each(formats, len(values))
        if any(format and not oid for format, oid in zip(formats, prepared.oids, strict=True)):
            self._session.infer_parameters(prepared)
        parameters = [
            Parameter(*given) for given in zip(prepared.oids, formats, values, strict=True)
        ]
        self._session.portals.add(name, Portal(prepared, parameters, result_formats))
        self._channel.send(message(b"2"))

    def _describe(self, fields: Fields) -> None:
        kind, name = fields.take(1), fields.text()
        formats: list[int] = []
        if kind == b"S":
            prepared = self._session.prepared.get(name)
            self._session.infer_parameters(prepared)
            columns = commands.describe(self._session, prepared)
            self._channel.send(message(b"t", counted("i", [oid or TEXT for oid in prepared.oids])))
        elif kind == b"P":
            portal = self._session.portals.get(name)
            prepared, formats = portal.prepared, portal.formats
            if prepared.statement.is_query:
                # Starting it now spares DuckDB from planning the query twice.
                rows = self._start(portal).rows
                columns = rows.columns if rows else None
            else:
                columns = commands.describe(self._session, prepared)
        else:
            raise SqlError(PROTOCOL_VIOLATION, "invalid Describe message")
        prepared.columns = columns
        self._channel.send(message(b"n") if columns is None else row_description(columns, formats))

    def _execute(self, fields: Fields) -> None:
        portal, limit = self._session.portals.get(fields.text()), fields.int32()
        outcome = self._start(portal)
        promised = portal.prepared.columns
        if outcome.rows and promised and _types(promised) != _types(outcome.rows.columns):
            # Drivers know this routine's name, and prepare the statement again.
            raise SqlError(
                UNSUPPORTED, "cached plan must not change result type", "RevalidateCachedQuery"
            )
        self._send(outcome, limit if limit > 0 else None)

    def _close(self, fields: Fields) -> None:
        kind, name = fields.take(1), fields.text()
        if kind not in (b"S", b"P"):
            raise SqlError(PROTOCOL_VIOLATION, "invalid Close message")
        (self._session.prepared if kind == b"S" else self._session.portals).discard(name)
        self._channel.send(message(b"3"))

    def _function_call(self, fields: Fields) -> None:
        raise SqlError(UNSUPPORTED, "function call messages are not supported")

    def _start(self, portal: Portal) -> Outcome:
        self._session.require_usable(portal.prepared.statement)
        if portal.outcome is None:
            outcome = commands.run(self._session, portal)
            portal.outcome = replace(outcome, formats=portal.formats or outcome.formats)
        return portal.outcome

    def _send(self, outcome: Outcome, limit: int | None) -> None:
        """Send up to `limit` rows, and say whether that was all."""
        if outcome.rows is None:
            self._channel.send(message(b"C", outcome.tag) if outcome.tag else message(b"I"))
            return
        sent = 0
        for count, data in self._session.read(outcome, limit):
            self._channel.send(data)
            sent += count
        if sent == limit:
            self._channel.send(message(b"s"))
        else:
            self._channel.send(message(b"C", outcome.tag.format(count=sent)))


def _types(columns: list[Column]) -> list[int]:
    return [column.oid for column in columns]
