"""What training tells the user: metrics, the backtest of each defect, and how far to trust it."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from udfs.defects.backtest import Replay
from udfs.defects.contest import FEWEST_TESTED, Contest
from udfs.defects.examples import HOUR, Examples
from udfs.payload import Payload
from warehouse.defects.sample import Sample
from warehouse.models.trained import Duel, Metric, Trained

_ENOUGH_FOR_A_CLAIM = 10
_MOST_NAMED = 6
_VERDICTS = {
    "won": "The vote beat the baselines on held-back defects: {}.",
    "lost": "The vote did not beat the baselines, so a baseline is served: {}.",
    "few": "Too few defects to validate a model, so a baseline is served and its probabilities "
    "are rough: {}. It takes 4 of a type, spread over time, and then `build --retrain`.",
    "forced": "Served because `defect_model` asks for it, whatever the backtest says: {}.",
}


class Report:
    def __init__(self, as_of: datetime) -> None:
        self._as_of = as_of
        self._metrics: list[Metric] = []
        self._parameters: dict[str, Any] = {}
        self._scorers: list[dict[str, Any]] = []
        self._trials: list[pa.Table] = []
        self._verdicts: dict[str, list[str]] = defaultdict(list)
        self._start, self._most_tested = np.inf, 0

    def add(
        self,
        subject: str,
        kind: int,
        defect_type: str,
        sample: Sample,
        examples: Examples,
        contest: Contest,
        unseen: dict[str, Replay],
    ) -> None:
        scorer, served = contest.scorer, contest.replays.get(contest.winner)
        self._start = min(self._start, examples.ts.min())
        self._metrics += _metrics(subject, "time", contest.entrant, contest.replays)
        self._metrics += _metrics(subject, "unseen_assets", contest.entrant, unseen)
        shown = {"algorithm": scorer.algorithm, "lead_hours": sample.lead / HOUR}
        self._parameters[subject] = shown | {"threshold": scorer.threshold} | contest.chosen
        self._scorers.append(
            shown
            | {
                "kind": kind,
                "defect_type": defect_type,
                "false_warnings_per_asset_year": served and served.false_rate,
                "data_end": self._as_of,
                "tested_from": served and datetime.fromtimestamp(served.examples.start, UTC),
            }
        )
        tested = len(served.examples.events) if served else 0
        self._most_tested = max(self._most_tested, tested)
        if served:
            self._trials.append(_trials(sample, served))
        counts = f"{len(examples.events)} on record" + (f", {tested} tested" if tested else "")
        self._verdicts[_verdict(contest, tested)].append(f"{subject} ({counts})")

    def trained(self, payload: Payload, duel: Duel | None) -> Trained:
        notes = [
            text.format(_listed(self._verdicts[verdict]))
            for verdict, text in _VERDICTS.items()
            if verdict in self._verdicts
        ]
        if FEWEST_TESTED <= self._most_tested < _ENOUGH_FOR_A_CLAIM:
            notes.append("That is too few defects for a claim of accuracy.")
        tables = {"internal.defect_scorers": pa.Table.from_pylist(self._scorers)}
        if self._trials:
            tables["internal.defect_trials"] = pa.concat_tables(self._trials)
        return Trained(
            payload,
            ", ".join(sorted({row["algorithm"] for row in self._scorers})),
            datetime.fromtimestamp(self._start, UTC),
            self._metrics,
            self._parameters,
            " ".join(notes),
            duel,
            tables,
        )


def _verdict(contest: Contest, tested: int) -> str:
    if contest.entrant == "vote":
        return "won" if contest.winner == "vote" else "lost"
    return "few" if contest.entrant == "index_alone" and tested < FEWEST_TESTED else "forced"


def _listed(subjects: list[str]) -> str:
    more = len(subjects) - _MOST_NAMED
    return ", ".join(subjects[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _metrics(subject: str, split: str, entrant: str, replays: dict[str, Replay]) -> list[Metric]:
    if not replays:
        return []
    results = {name: replay.metrics() for name, replay in replays.items()}
    own, n = results.pop(entrant), len(replays[entrant].examples.events)
    return [
        Metric(metric, value, baseline, theirs[metric], split, subject, n)
        for baseline, theirs in results.items()
        for metric, value in own.items()
    ]


def _trials(sample: Sample, replay: Replay) -> pa.Table:
    defects, events = sample.defects, replay.examples.events
    return pa.table(
        {
            "asset_id": pa.array(sample.asset_ids).take(defects.asset[events]),
            "ts": pa.array(defects.ts[events], pa.timestamp("s", "UTC")),
            "defect_type": defects.type[events],
            "warning_hours": pa.array(replay.outcome.warning_hours, from_pandas=True),
            "peak_probability": replay.peaks(),
        }
    )
