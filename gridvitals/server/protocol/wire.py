"""Messages on a socket: a type byte, a length, and fields."""

import socket
import struct
from collections.abc import Sequence

from gridvitals.server.errors import PROTOCOL_VIOLATION, TOO_MUCH, Fatal, SqlError
from gridvitals.server.results.types import Column

_BUFFER_BYTES = 65_536


class Fields:
    """Reads the fields of one message in order."""

    def __init__(self, body: bytes) -> None:
        self.body, self._position = body, 0

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.body) - self._position:
            raise SqlError(PROTOCOL_VIOLATION, "invalid message format")
        self._position += size
        return self.body[self._position - size : self._position]

    def int16(self) -> int:
        return int.from_bytes(self.take(2))

    def int32(self) -> int:
        return int.from_bytes(self.take(4), signed=True)

    def text(self) -> str:
        end = self.body.find(b"\0", self._position)
        value = self.take(end - self._position)
        self.take(1)
        return value.decode()

    def value(self) -> bytes | None:
        size = self.int32()
        return None if size == -1 else self.take(size)


class Channel:
    def __init__(self, connection: socket.socket, max_size: int) -> None:
        self.socket, self.max_size = connection, max_size
        self.unread = bytearray()
        self._unsent = bytearray()

    def receive(self, *, is_typed: bool = True) -> tuple[bytes, Fields]:
        """The next message. After a timeout it can be called again, with nothing lost."""
        header = 4 + is_typed
        self._fill(header)
        size = int.from_bytes(self.unread[is_typed:header])
        if size < 4:
            raise Fatal(PROTOCOL_VIOLATION, "invalid message length")
        if size > self.max_size:
            raise Fatal(TOO_MUCH, f"a message of {size} bytes is over the limit of {self.max_size}")
        self._fill(is_typed + size)
        kind, body = bytes(self.unread[:is_typed]), bytes(self.unread[header : is_typed + size])
        del self.unread[: is_typed + size]
        return kind, Fields(body)

    def send(self, data: bytes | memoryview) -> None:
        if len(self._unsent) + len(data) < _BUFFER_BYTES:
            self._unsent += data
        else:
            self.flush()
            self._write(data)

    def flush(self) -> None:
        unsent, self._unsent = self._unsent, bytearray()
        if unsent:
            self._write(unsent)

    def _write(self, data: bytes | bytearray | memoryview) -> None:
        try:
            self.socket.sendall(data)
        except OSError as error:
            # Half a message may be out, so nothing more can be said on this connection.
            raise ConnectionError(error) from None

    def _fill(self, size: int) -> None:
        while len(self.unread) < size:
            data = self.socket.recv(min(self.max_size, _BUFFER_BYTES))
            if not data:
                raise ConnectionError("the connection was closed")
            self.unread += data


def message(kind: bytes, *fields: bytes | str) -> bytes:
    """Text fields get their closing NUL."""
    body = b"".join(
        field.replace("\0", "").encode(errors="replace") + b"\0"
        if isinstance(field, str)
        else field
        for field in fields
    )
    return kind + struct.pack("!I", len(body) + 4) + body


def counted(code: str, numbers: Sequence[int]) -> bytes:
    """A list of 16-bit (`H`) or 32-bit (`i`) numbers after its length."""
    return struct.pack(f"!H{len(numbers)}{code}", len(numbers), *numbers)


def error_response(error: SqlError) -> bytes:
    fields = {"S": error.severity, "V": error.severity, "C": error.code, "M": str(error)}
    fields |= {"R": error.routine} if error.routine else {}
    return message(b"E", *(key + value for key, value in fields.items()), b"\0")


def row_description(columns: Sequence[Column], formats: Sequence[int]) -> bytes:
    fields: list[bytes | str] = [struct.pack("!H", len(columns))]
    for column, format in zip(columns, each(formats, len(columns)), strict=True):
        layout = struct.pack("!IHihiH", 0, 0, column.oid, column.size, column.modifier, format)
        fields += [column.name, layout]
    return message(b"T", *fields)


def each(formats: Sequence[int], count: int) -> list[int]:
    """A format for each of `count` values: 0 for text, 1 for binary. One may stand for all."""
    if len(formats) not in (0, 1, count) or not set(formats) <= {0, 1}:
        raise SqlError(PROTOCOL_VIOLATION, f"invalid format codes for {count} values")
    return list(formats) if len(formats) == count else [formats[0] if formats else 0] * count
