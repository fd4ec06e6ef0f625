"""A hidden Markov model per repair, of the stages that its fault goes through.

A fault starts in stage 0, where its signs come as often as in quiet times. Each later stage raises
them at rates of its own, and any of them may mark a step to a later stage. So the model reads the
order and pace of alarms, and silence too. It describes each fault apart and by a few numbers,
which takes fewer examples than a network needs to tell all faults from each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from udfs.calibration import softmax
from udfs.payload import Payload
from udfs.repairs.windows import Windows, best_per_row

STAGES, MAX_SIGNS, MAX_ALARMS, ROUNDS = 5, 6, 100, 20
_ONSETS_PER_HOUR = 1 / 300
_STAY = np.eye(STAGES)
_PRIOR_ALARMS, _PRIOR_HOURS = 0.3 * _STAY + 0.06 * np.triu(np.ones_like(_STAY), 1), 10
_TRUST, _DOUBT = 0.5, 0.003
"""Alarms are less independent than the model takes them to be, so it rules no repair out."""
_TINY = 1e-30
"""Keeps every stage possible, or a long flood and then a long silence would leave none."""


class _Trails(NamedTuple):
    """A trail is one row's signs of one action, oldest first. The trails lie end to end."""

    row: np.ndarray
    """Per trail, like `action`. The rest are per alarm."""
    action: np.ndarray
    trail: np.ndarray
    step: np.ndarray
    sign: np.ndarray
    wait: np.ndarray
    """The hours until the trail's next alarm, or until the row's time."""

    def by_step(self) -> list[np.ndarray]:
        """The places of all first alarms, of all second ones, and so on."""
        return np.split(
            np.argsort(self.step, kind="stable"), np.cumsum(np.bincount(self.step))[:-1]
        )


@dataclass(frozen=True)
class Stages:
    action: np.ndarray
    """Per sign, like `token` and `usual`."""
    token: np.ndarray
    usual: np.ndarray
    """Per hour, in quiet times."""
    rates: np.ndarray
    """Signs by stages by stages: how often per hour it comes in one and leads to the other."""
    endings: np.ndarray
    """Actions by stages: how many visits found the fault there."""

    @classmethod
    def fit(
        cls,
        windows: Windows,
        done: np.ndarray,
        quiet: Windows,
        strengths: np.ndarray,
        vocabulary: Sequence[str],
    ) -> Self:
        """By expectation-maximisation. `done` is rows by actions, `strengths` actions by alarms."""
        action, token = np.nonzero(strengths)
        best = best_per_row(action, strengths[action, token], MAX_SIGNS)
        action, token = action[best], token[best]
        in_quiet = np.bincount(quiet.tokens(vocabulary) + 1, minlength=len(vocabulary) + 1)[1:]
        hours = quiet.age[np.diff(quiet.row, append=-1) != 0].sum()
        usual = (in_quiet[token] + 1) / (hours + 1 / _ONSETS_PER_HOUR)
        model = cls(action, token, usual, np.empty(0), np.zeros((done.shape[1], STAGES)))

        trails = model._trails(windows, vocabulary, done)
        moves = _even_moves(trails)
        for _ in range(ROUNDS):
            model = replace(model, rates=model._rates(trails, moves))
            moves = model._moves(trails)
        endings = _sums(trails.action, model._forward(trails)[1], done.shape[1])
        endings[:, 0] += done.sum(axis=0) - endings.sum(axis=1)  # the visits with no sign
        return replace(model, endings=endings + 1)

    def logits(self, windows: Windows, vocabulary: Sequence[str]) -> np.ndarray:
        scores = np.tile(np.log(self.endings[:, 0]), (len(windows), 1))
        # In batches, since an alarm that is a sign of every action is read once for each.
        for rows in np.split(np.arange(len(windows)), range(512, len(windows), 512)):
            trails = self._trails(windows.take(rows), vocabulary)
            _, now, evidence = self._forward(trails)
            fit = (now * self.endings[trails.action]).sum(axis=1)
            scores[rows[trails.row], trails.action] = evidence + np.log(fit)
        return np.log(softmax(_TRUST * scores) + _DOUBT)

    def _trails(
        self, windows: Windows, vocabulary: Sequence[str], wanted: np.ndarray | None = None
    ) -> _Trails:
        """Of every row and action, or of those that `wanted` marks."""
        windows = windows.keep(np.isin(windows.tokens(vocabulary), self.token))
        windows = windows.keep(windows.place < MAX_ALARMS)
        signs_of = sparse.csr_array(np.arange(len(vocabulary))[:, None] == self.token)
        alarm, sign = signs_of[windows.tokens(vocabulary)].nonzero()
        row, action = windows.row[alarm], self.action[sign]
        order = np.lexsort((-alarm, action, row))
        if wanted is not None:
            order = order[wanted[row, action][order]]
        row, action, age = row[order], action[order], windows.age[alarm[order]]
        is_first = np.diff(row * len(self.endings) + action, prepend=-1) != 0
        trail = np.cumsum(is_first) - 1
        step = np.arange(len(trail)) - np.flatnonzero(is_first)[trail]
        wait = age - np.roll(age * ~is_first, -1)
        return _Trails(row[is_first], action[is_first], trail, step, sign[order], wait)

    def _odds(self, trails: _Trails) -> tuple[np.ndarray, np.ndarray]:
        """Against quiet times: of each move, and by stage of the silence after each alarm."""
        excess = self.rates.sum(axis=2) - self.usual[:, None]
        excess = _sums(self.action, excess, len(self.endings)) * (np.arange(STAGES) > 0)
        missed = excess[self.action[trails.sign]] * trails.wait[:, None]
        return self.rates / self.usual[:, None, None], np.exp(-missed) + _TINY

    def _forward(self, trails: _Trails) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The stages' chances before each alarm and at each trail's end, and its log odds."""
        of_move, of_silence = self._odds(trails)
        before = np.empty((len(trails.trail), STAGES))
        now, evidence = np.tile(_STAY[0], (len(trails.row), 1)), np.zeros(len(trails.row))
        for alarms in trails.by_step():
            trail = trails.trail[alarms]
            before[alarms] = now[trail]
            odds = np.einsum("as,ast->at", now[trail], of_move[trails.sign[alarms]])
            odds *= of_silence[alarms]
            total = odds.sum(axis=1)
            now[trail] = odds / total[:, None] + _TINY
            evidence[trail] += np.log(total)
        return before, now, evidence

    def _moves(self, trails: _Trails) -> np.ndarray:
        """Alarms by stages by stages: the chance, given its whole trail, that it made that move."""
        of_move, of_silence = self._odds(trails)
        moves, ahead = (
            of_move[trails.sign] * of_silence[:, None],
            np.ones((len(trails.row), STAGES)),
        )
        for alarms in reversed(trails.by_step()):
            trail = trails.trail[alarms]
            moves[alarms] *= ahead[trail, None]
            odds = moves[alarms].sum(axis=2)
            ahead[trail] = odds / odds.sum(axis=1, keepdims=True) + _TINY
        moves *= self._forward(trails)[0][:, :, None]
        return moves / moves.sum(axis=(1, 2), keepdims=True)

    def _rates(self, trails: _Trails, moves: np.ndarray) -> np.ndarray:
        """The moves made out of each stage, over the hours spent in it."""
        actions = len(self.endings)
        made = _sums(trails.sign, moves, len(self.token)) + _PRIOR_ALARMS
        hours = _sums(self.action[trails.sign], moves.sum(axis=1) * trails.wait[:, None], actions)
        rates = made / (hours[self.action, :, None] + _PRIOR_HOURS)
        # Every example has a fault, so they tell how one starts but not how often.
        onsets = made[:, 0] * (np.arange(STAGES) > 0)
        of_action = _sums(self.action, onsets.sum(axis=1), actions)[self.action, None]
        rates[:, 0] = _ONSETS_PER_HOUR * onsets / of_action
        return np.maximum(rates, self.usual[:, None, None] * _STAY)

    def to_payload(self) -> Payload:
        return Payload(arrays=dict(vars(self)))

    @classmethod
    def from_payload(cls, payload: Payload) -> Self:
        return cls(**payload.arrays)


def _even_moves(trails: _Trails) -> np.ndarray:
    """A first guess: each stage after 0 raised an equal part of the trail."""
    after = 1 + trails.step * (STAGES - 1) // np.bincount(trails.trail)[trails.trail]
    before = np.where(trails.step > 0, np.roll(after, 1), 0)
    return _STAY[before, :, None] * _STAY[after, None, :]


def _sums(group: np.ndarray, values: np.ndarray, groups: int) -> np.ndarray:
    sums = np.zeros((groups, *values.shape[1:]))
    np.add.at(sums, group, values)
    return sums
