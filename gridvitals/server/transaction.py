"""A transaction's status and savepoints. Nothing is written, so only settings are rolled back."""

from gridvitals.server.errors import TOO_MUCH, SqlError
from gridvitals.server.variables import Variables

_MAX_SAVEPOINTS = 10_000


class Transaction:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self.status = "I"
        """As the protocol reports it: "I" outside a block, "T" in one, "E" in one that failed."""
        self._committed = dict(variables.values)
        self._savepoints: list[tuple[str, dict[str, str], dict[str, str]]] = []

    def end(self, *, is_committed: bool) -> None:
        if is_committed:
            self._committed = dict(self._variables.values)
        self._variables.values, self._variables.local = dict(self._committed), {}
        self.status, self._savepoints = "I", []

    def save(self, name: str) -> None:
        self.require_block("SAVEPOINT")
        if len(self._savepoints) >= _MAX_SAVEPOINTS:
            raise SqlError(TOO_MUCH, "too many savepoints are open in this transaction")
        values, local = dict(self._variables.values), dict(self._variables.local)
        self._savepoints.append((name[:63], values, local))

    def release(self, name: str) -> None:
        del self._savepoints[self._find(name) :]

    def roll_back_to(self, name: str) -> None:
        del self._savepoints[self._find(name) + 1 :]
        _, values, local = self._savepoints[-1]
        self._variables.values, self._variables.local = dict(values), dict(local)
        self.status = "T"

    def require_block(self, command: str) -> None:
        if self.status == "I":
            raise SqlError("25P01", f"{command} can only be used in transaction blocks")

    def _find(self, name: str) -> int:
        self.require_block("a savepoint")
        places = [place for place, saved in enumerate(self._savepoints) if saved[0] == name[:63]]
        if not places:
            raise SqlError("3B001", f'savepoint "{name}" does not exist')
        return places[-1]
