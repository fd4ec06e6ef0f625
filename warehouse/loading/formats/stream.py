"""A file's text, unpacked, decoded and with plain line ends."""

import bz2
import codecs
import gzip
import lzma
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import chardet
import numpy as np
import pyarrow as pa

from warehouse.loading.files import Feed
from warehouse.loading.formats import limits

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "gb18030"),
)
_SAMPLE_BYTES = 1 << 16
_LINE_END = re.compile(rb"\n|\r(?=[^\n])")


def find_encoding(feed: Feed) -> str:
    if feed.source.encoding:
        return feed.source.encoding
    size = feed.file.stat().st_size
    with _open_bytes(feed.file) as stream:
        # ASCII says nothing about the rest, and the first degree sign may come on the last line.
        first = sample = stream.read(_SAMPLE_BYTES)
        while sample and sample.isascii():
            limits.check_unpacked(stream.tell(), size)
            sample = stream.read(_SAMPLE_BYTES)
    telling = b" ".join(cell for cell in re.split(rb"[,;\t\n]", sample) if not cell.isascii())
    return chardet.detect(telling or first, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


class Text:
    """It is kept as UTF-8: making strings of a large file takes as long as parsing it."""

    def __init__(self, file: Path, encoding: str, start: int = 0) -> None:
        """`start` is the offset in bytes of a line."""
        self._size, self.lines_read = file.stat().st_size, 0
        self._file = self._stream = _open_bytes(file)
        while block := self._file.read(min(start - self._file.tell(), _SAMPLE_BYTES)):
            self.lines_read += block.count(b"\n")
        if not codecs.lookup(encoding).name.startswith("utf-8"):
            source = pa.PythonFile(self._file, "r")
            self._stream = pa.transcoding_input_stream(source, encoding, "utf-8")
        self._rest = b""

    def close(self) -> None:
        self._stream.close()

    def read(self, size: int) -> bytes:
        """About `size` bytes, up to a line end."""
        pieces = [self._rest[:size], self._stream.read(max(size - len(self._rest), 0))]
        self._rest = self._rest[size:]
        text = b"".join([*pieces, self._to_line_end()])
        limits.check_unpacked(self._file.tell(), self._size)
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        start = 0
        while len(text) - start > limits.MAX_LINE:
            end = text.rfind(b"\n", start, start + limits.MAX_LINE + 1)
            if end < 0:
                raise limits.line_too_long(self.lines_read + text.count(b"\n", 0, start) + 1)
            start = end + 1
        if not text.isascii():
            text.decode()  # raises where the encoding is another
        if not self.lines_read:
            text = text.removeprefix(codecs.BOM_UTF8)
        self.lines_read += count(text, "\n")
        return text.replace(b"\0", b"") if b"\0" in text else text

    def skip(self, lines: int) -> None:
        for _ in range(lines):
            self.read(0)

    def _to_line_end(self) -> bytes:
        while not (end := _LINE_END.search(self._rest)) and len(self._rest) <= limits.MAX_LINE:
            if not (more := self._stream.read(_SAMPLE_BYTES)):
                break
            self._rest += more
        at = end.end() if end else len(self._rest)
        line, self._rest = self._rest[:at], self._rest[at:]
        return line


def count(text: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`, and other threads can run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def _open_bytes(file: Path) -> IO[bytes]:
    return _OPENERS.get(file.suffix.lower(), open)(file, "rb")
