"""Training the LSTM and BiLSTM in torch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from udfs.networks.training import reproducible, weights_of
from udfs.repairs.cases import Cases, moments
from udfs.repairs.network import MAX_ALARMS, TIMINGS, Network, Sequences, Shape

WIDTH, UNITS, BATCH, EPOCHS = 24, 64, 64, 32
PEAK_RATE, WARM_UP_STEPS, WEIGHT_DECAY, DROPOUT, LOST_ALARMS = 0.014, 15, 0.05, 0.2, 0.25
MAX_ALARMS_READ = 2_000_000
"""Bounds the time of training: the epochs are cut so that no more alarms than this are read."""
PAPER_WIDTH, PAPER_BATCH, PAPER_EPOCHS, PAPER_RATE = 300, 128, 50, 0.01


class Module(nn.Module):
    """Two one-way LSTMs make the BiLSTM: torch's own would read the padding, or be slow."""

    def __init__(self, shape: Shape, alarms: int, actions: int) -> None:
        super().__init__()
        self.shape = shape
        width, units = (PAPER_WIDTH, PAPER_WIDTH) if shape.is_paper else (WIDTH, UNITS)
        inputs = width if shape.is_paper else width + TIMINGS
        self.embedding = nn.Embedding(alarms + 1, width, padding_idx=0)
        self.onward = nn.LSTM(inputs, units, batch_first=True)
        if shape.is_bidirectional:
            self.backward = nn.LSTM(inputs, units, batch_first=True)
        self.dropout = nn.Dropout(0 if shape.is_paper else DROPOUT)
        self.output = nn.Linear(units * (1 + shape.is_bidirectional), actions)
        if not shape.is_paper:
            with torch.no_grad():
                self.embedding.weight *= 0.3  # on a par with the timings

    def forward(self, batch: Sequences) -> torch.Tensor:
        inputs = self.embedding(torch.from_numpy(batch.tokens))
        if not self.shape.is_paper:
            inputs = torch.cat([inputs, torch.from_numpy(batch.timings)], dim=2)
        states = self.onward(inputs)[0]
        if self.shape.is_bidirectional:
            states = torch.cat([states, self.backward(inputs[batch.backwards])[0]], dim=2)
        if self.shape.is_paper:
            summary = states[np.arange(len(states)), batch.lengths - 1]
        else:
            summary = states.masked_fill(torch.from_numpy(~batch.is_alarm[..., None]), -1)
            summary = summary.max(dim=1).values
        return self.output(self.dropout(summary))


def fit_network(
    shape: Shape,
    visits: Cases,
    vocabulary: Sequence[str],
    actions: Sequence[str],
    vectors: Mapping[str, np.ndarray],
    horizon_hours: float,
    seed: int,
) -> Network:
    """`vectors` are pre-trained embeddings to start from, for the alarms that have one."""
    rng = np.random.default_rng(seed)
    visits = visits.take(visits.targets(actions).sum(axis=1) > 0).with_alarms()
    plan = _paper_plan(visits, rng) if shape.is_paper else _plan(visits, horizon_hours, rng)
    with reproducible(seed):
        module = Module(shape, len(vocabulary), len(actions))
        _start_from(module.embedding, vocabulary, vectors)
        decay = 0 if shape.is_paper else WEIGHT_DECAY
        optimiser = torch.optim.AdamW(module.parameters(), weight_decay=decay, fused=True)
        for batch, rate in plan:
            optimiser.param_groups[0]["lr"] = rate
            targets = torch.from_numpy(batch.targets(actions)).float()
            logits = module(Sequences.of(batch.windows, vocabulary))
            loss = nn.functional.cross_entropy(logits, targets / targets.sum(dim=1, keepdim=True))
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(module.parameters(), 1)
            optimiser.step()
    return Network(shape, weights_of(module))


def _plan(
    visits: Cases, horizon_hours: float, rng: np.random.Generator
) -> Iterator[tuple[Cases, float]]:
    """Batches and their learning rates.

    Each epoch sees the visits at other moments and with some alarms lost, as real logs lose them.
    """
    epochs = min(EPOCHS, MAX_ALARMS_READ // np.minimum(visits.windows.sizes, MAX_ALARMS).sum())
    batches: list[Cases] = []
    for _ in range(max(1, epochs)):
        seen = moments(visits, horizon_hours, rng)
        seen = seen.take(rng.permutation(len(seen))[: len(visits)])
        windows = seen.windows.keep(rng.random(len(seen.windows.row)) >= LOST_ALARMS)
        batches += _by_length(replace(seen, windows=windows), BATCH, rng)
    for step, batch in enumerate(batches):
        yield batch, PEAK_RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / len(batches))


def _paper_plan(visits: Cases, rng: np.random.Generator) -> Iterator[tuple[Cases, float]]:
    for _ in range(PAPER_EPOCHS):
        yield from ((batch, PAPER_RATE) for batch in _by_length(visits, PAPER_BATCH, rng))


def _by_length(cases: Cases, size: int, rng: np.random.Generator) -> Iterator[Cases]:
    """Batches of rows of about one length, in random order, to spend little on padding."""
    order = np.argsort(cases.windows.sizes * rng.uniform(0.7, 1.3, len(cases)))
    batches = np.array_split(order, -(-len(cases) // size))
    return (cases.take(batches[number]) for number in rng.permutation(len(batches)))


def _start_from(
    embedding: nn.Embedding, vocabulary: Sequence[str], vectors: Mapping[str, np.ndarray]
) -> None:
    """Set the embeddings to the vectors' principal components, which keep near texts near."""
    tokens = [token for token, name in enumerate(vocabulary, 1) if name in vectors]
    if len(tokens) < 2:
        return
    given = torch.tensor(np.array([vectors[vocabulary[token - 1]] for token in tokens]))
    left, sizes, _ = torch.linalg.svd(given - given.mean(dim=0), full_matrices=False)
    components = (left * sizes)[:, : embedding.embedding_dim]
    with torch.no_grad():
        scale = embedding.weight.std() / components.std().clamp(min=1e-6)
        embedding.weight[tokens, : components.shape[1]] = components * scale
