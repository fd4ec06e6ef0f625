"""Which gridvitals this is."""

from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

RELEASE = version("gridvitals")


@cache
def code_digest() -> str:
    """Changes with the code that computes tables, which an install from git does under one version
    number. Without it, a mended transform would leave its old rows in place."""
    root = Path(__file__).parent.parent
    paths = (path for package in ("warehouse", "udfs") for path in (root / package).rglob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()
