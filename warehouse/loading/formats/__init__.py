"""From a file to its sheets of cells. Nothing here knows what a cell means."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from lzma import LZMAError
from zipfile import BadZipFile
from zlib import error as ZlibError

import pyarrow as pa

from warehouse.errors import UserError
from warehouse.loading.files import Feed, kind_of
from warehouse.loading.formats.sheet import Judge, Sheet


def open_sheets(feed: Feed, judge: Judge) -> list[Sheet]:
    """The file's tables: one, or a workbook's sheets. `judge` helps to find their headers."""
    with reading(feed):
        if not feed.file.stat().st_size:
            raise UserError("the file is empty. Export it again or remove it.")
        module = import_module(f"{__name__}.{kind_of(feed.path) or 'text'}")
        return module.open_sheets(feed, judge)


@contextmanager
def reading(feed: Feed) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{feed.path}: {error}") from None
    except UnicodeError as error:
        raise UserError(
            f"{feed.path} is not {getattr(error, 'encoding', 'readable')} text throughout. "
            'If it is whole, name its encoding in a [[source]], such as encoding = "cp1252".'
        ) from None
    except (OSError, EOFError, BadZipFile, LZMAError, ZlibError, pa.ArrowException) as error:
        raise UserError(f"{feed.path} cannot be read, and may be cut short: {error}") from None
