"""The fleet's defect model, as the SQL function `score_defects` calls it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.defects.kinds import Kind
from udfs.defects.scorer import Scorer
from udfs.features import MEASURES, cube
from udfs.payload import Payload

_LEAST_BLAME = 0.15
"""A further tag is named if it has this share in a warning."""


def flatten(cells: np.ndarray) -> np.ndarray:
    """A scorer's inputs: each measure of each tag. The first tag is the asset's index."""
    return cells.reshape(len(cells), cells.shape[1] * cells.shape[2])


def count_tags(cells: np.ndarray) -> np.ndarray:
    return np.isfinite(cells[:, 1:, MEASURES.index("value")]).sum(1)


@dataclass(frozen=True)
class KindModel:
    """The scorers of one kind of asset, by defect type."""

    tags: list[str | None]
    fewest_tags: int
    """An hour with fewer gets no score: a missing reading is not a healthy one."""
    lead_hours: float
    scorers: dict[str, Scorer] = field(default_factory=dict)

    def score(self, features: pa.Array) -> list[tuple[np.ndarray, pa.StructArray]]:
        """For each defect type, the rows that were scored and their results."""
        cells = cube(features, self.tags)
        rows = np.flatnonzero(count_tags(cells) >= self.fewest_tags)
        cells, found = cells[rows], []
        for name, scorer in self.scorers.items():
            probability = scorer.probability(flatten(cells))
            is_known = scorer.warns(probability) | self._has_evidence(scorer, cells)
            results = self._results(name, cells, probability)
            found.append((rows[is_known], results.filter(is_known)))
        return found

    def _has_evidence(self, scorer: Scorer, cells: np.ndarray) -> np.ndarray:
        """Whether the tags that carry most of the scorer's weight are being read.

        Without them a low probability would say only that nobody is looking.
        """
        owners, weights = scorer.columns // len(MEASURES), np.abs(scorer.cautious.coefficients)
        if owners.any():
            weights = weights * (owners > 0)  # the asset's index looks well without its worst tag
        is_read = np.isfinite(cells[:, owners, MEASURES.index("value")])
        return 2 * (is_read * weights).sum(1) >= weights.sum()

    def _results(
        self, defect_type: str, cells: np.ndarray, probability: np.ndarray
    ) -> pa.StructArray:
        scorer = self.scorers[defect_type]
        is_warning = scorer.warns(probability)
        place = pa.array(np.cumsum(is_warning) - 1, mask=~is_warning)
        drivers = self._drivers(scorer, cells[is_warning]).take(place)
        columns = {
            "defect_type": pa.repeat(defect_type, len(cells)),
            "probability": pa.array(probability),
            "is_warning": pa.array(is_warning),
            "threshold": pa.repeat(pa.scalar(scorer.threshold, pa.float64()), len(cells)),
            "lead_hours": pa.repeat(float(self.lead_hours), len(cells)),
            "tag": pc.list_element(drivers, 0),
            "top_tags": pc.binary_join(drivers, ", "),
            "algorithm": pa.repeat(scorer.algorithm, len(cells)),
        }
        return pa.StructArray.from_arrays(list(columns.values()), list(columns))

    def _drivers(self, scorer: Scorer, cells: np.ndarray) -> pa.ListArray:
        """For each row, the tags that raise its probability most."""
        shares = scorer.blame(flatten(cells), np.repeat(np.arange(len(self.tags)), len(MEASURES)))
        # The asset's index is nothing that a crew can look at, so its share goes to its worst tag.
        worst = np.nan_to_num(cells[:, 1:, MEASURES.index("tci")], nan=np.inf).argmin(1)
        shares, of_index = shares[:, 1:].round(9), shares[:, 0]
        shares[np.arange(len(cells)), worst] += of_index + 1e-10
        top = np.argsort(-shares, axis=1, kind="stable")[:, :3]
        is_named = np.take_along_axis(shares, top, axis=1) >= _LEAST_BLAME
        is_named[:, 0] = True
        return _lists(is_named.sum(1), pa.array(self.tags[1:], pa.string()).take(top[is_named]))

    def to_payload(self) -> Payload:
        meta = {name: getattr(self, name) for name in ("tags", "fewest_tags", "lead_hours")}
        # A user's defect type is no name for an entry of an archive.
        parts = {str(n): scorer.to_payload() for n, scorer in enumerate(self.scorers.values())}
        return Payload(meta | {"defect_types": list(self.scorers)}, parts=parts)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        meta = dict(payload.meta)
        names = enumerate(meta.pop("defect_types"))
        scorers = {name: Scorer.from_payload(payload.parts[str(n)]) for n, name in names}
        return cls(**meta, scorers=scorers)


@dataclass(frozen=True)
class DefectModel:
    kinds: list[Kind]
    """Also those without defects, so that their assets are not taken for another kind."""
    models: dict[int, KindModel]
    """By position in `kinds`."""

    def score(self, kinds: pa.Array, features: pa.Array) -> pa.ListArray:
        """For each row, a list with a result for each defect type that its kind can have."""
        numbers = np.asarray(kinds.fill_null(-1))
        owners, results = [], []
        for number in sorted(self.models.keys() & set(np.unique(numbers))):
            rows = np.flatnonzero(numbers == number)
            for scored, result in self.models[number].score(features.take(rows)):
                owners.append(rows[scored])
                results.append(result)
        if not results:
            return pa.nulls(len(numbers))
        owner = np.concatenate(owners)
        in_order = pa.concat_arrays(results).take(np.argsort(owner, kind="stable"))
        return _lists(np.bincount(owner, minlength=len(numbers)), in_order)

    def to_payload(self) -> Payload:
        kinds = [[kind.asset_type, sorted(kind.tags)] for kind in self.kinds]
        parts = {str(number): model.to_payload() for number, model in self.models.items()}
        return Payload({"kinds": kinds}, parts=parts)

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(
            [Kind(asset_type, frozenset(tags)) for asset_type, tags in payload.meta["kinds"]],
            {int(number): KindModel.from_payload(part) for number, part in payload.parts.items()},
        )


def _lists(lengths: np.ndarray, values: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)).astype(np.int32), values)
