"""A file's text, unpacked, decoded and with plain line ends."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import chardet

from warehouse.loading.files import Feed
from warehouse.loading.formats import limits

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "gb18030"),
)
_SAMPLE_BYTES = 1 << 16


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
    def __init__(self, file: Path, encoding: str, start: int = 0) -> None:
        """`start` is the offset in bytes of a line."""
        self._size, self.lines_read = file.stat().st_size, 0
        content = _open_bytes(file)
        while block := content.read(min(start - content.tell(), _SAMPLE_BYTES)):
            self.lines_read += block.count(b"\n")
        self._stream = io.TextIOWrapper(content, encoding)

    def close(self) -> None:
        self._stream.close()

    def read(self, size: int) -> str:
        """About `size` characters, up to a line end."""
        text = self._stream.read(size) + self._stream.readline(limits.MAX_LINE + 1)
        limits.check_unpacked(self._stream.buffer.tell(), self._size)
        start = 0
        while len(text) - start > limits.MAX_LINE:
            end = text.rfind("\n", start, start + limits.MAX_LINE + 1)
            if end < 0:
                raise limits.line_too_long(self.lines_read + text.count("\n", 0, start) + 1)
            start = end + 1
        if not self.lines_read:
            text = text.removeprefix("\ufeff")
        self.lines_read += text.count("\n")
        return text.replace("\0", "")

    def skip(self, lines: int) -> None:
        for _ in range(lines):
            self._stream.readline()
            self.lines_read += 1


def _open_bytes(file: Path) -> IO[bytes]:
    return _OPENERS.get(file.suffix.lower(), open)(file, "rb")
