"""Which assets share a model: those of one type with like tags."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    asset_type: str | None
    tags: frozenset[str]

    def likeness(self, other: "Kind") -> float:
        """The share of their tags that they have in common; 0 if they are not of a kind."""
        shared, either = len(self.tags & other.tags), len(self.tags | other.tags)
        if self.asset_type is None or other.asset_type is None:
            is_alike = 2 * shared >= either
        else:
            # The register vouches for an asset that has fewer sensors than its peers.
            fewest = min(len(self.tags), len(other.tags))
            is_alike = self.asset_type == other.asset_type and 2 * shared >= fewest
        return shared / either if is_alike else 0


def match(kind: Kind, known: Sequence[Kind]) -> int | None:
    """The position of the known kind that is most like this one."""
    likeness = [kind.likeness(other) for other in known]
    return likeness.index(max(likeness)) if any(likeness) else None


def group(kinds: Sequence[Kind]) -> list[Kind]:
    """The fewer kinds that stand for all of these. Earlier ones are preferred."""
    known: list[Kind] = []
    for kind in kinds:
        if match(kind, known) is None:
            known.append(kind)
    return known
