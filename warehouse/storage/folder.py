"""The layout of a user's folder."""

from os import PathLike
from pathlib import Path

from warehouse.errors import UserError


class Folder:
    def __init__(self, root: str | PathLike[str]) -> None:
        self.root = Path(root).expanduser().resolve()
        if not self.root.is_dir():
            raise UserError(f"{root} is not a folder.")
        self.settings = self.root / "gridvitals.toml"
        self.data = self.root / "data"
        self.feedback = self.root / "feedback"
        self.views = self.root / "sql"
        self.warehouse = self.root / "warehouse.duckdb"
        self.store = self.root / "store"
        self.state = self.root / ".gridvitals"
        """Locks, the draft and Dagster's record. The warehouse is whole without it."""
        self.retired = self.state / "retired"
        self.scratch = self.state / "draft"
        """Holds the draft and a build's temporary files; emptied before and after each build."""

    def spill(self, purpose: str) -> Path:
        """Where a connection puts what does not fit in memory."""
        return self.root / f"{self.warehouse.name}.tmp-{purpose}"
