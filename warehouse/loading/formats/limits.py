"""The sizes past which a file is refused, so that a damaged one cannot exhaust the machine."""

from warehouse.errors import UserError

MAX_LINE = 1_000_000
"""Bytes in a line, or in a quoted cell."""
MAX_COLUMNS = 5_000
MAX_RATIO = 200
"""A packed file may unpack to this many times its size, or to `ANY_RATIO_BYTES` if that is more."""
ANY_RATIO_BYTES = 100_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_SHEET_CELLS = 50_000_000


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise UserError(f"it has {count:,} columns; the limit is {MAX_COLUMNS:,}.")


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * packed):
        raise UserError(
            f"its unpacked size is over the limit of {MAX_RATIO} times its own size. "
            "If it is a real export, unpack it or save it as CSV."
        )


def line_too_long(line: int) -> UserError:
    return UserError(f"line {line} is longer than the limit of {MAX_LINE:,} bytes.")
