"""Training the two LSTMs in torch. `methods` scores with their weights."""

import numpy as np
import torch
from torch import nn

from udfs.forecast.methods import paper_inputs
from udfs.forecast.windows import STEPS, Windows

UNITS, BATCH, EPOCHS, MAX_UPDATES, RATE = 24, 128, 4, 500, 0.005
PAPER_UNITS, PAPER_EPOCHS, PAPER_RATE = 134, 103, 0.03


class Corrector(nn.Module):
    """Says by how much the linear forecast is off. Untrained, it says 0."""

    def __init__(self, inputs: int, facts: int, horizons: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, UNITS, batch_first=True)
        self.mix = nn.Linear(UNITS + facts, UNITS)
        self.head = nn.Linear(UNITS, horizons)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, sequence: torch.Tensor, facts: torch.Tensor) -> torch.Tensor:
        state = torch.hstack([self.lstm(sequence)[0][:, -1], facts])
        return self.head(torch.tanh(self.mix(state)))


class PaperLstm(nn.Module):
    """On the standardised index: at the paper's rate it learns little from the raw one."""

    scale: torch.Tensor

    def __init__(self, horizons: int, centre: float, unit: float) -> None:
        super().__init__()
        self.register_buffer("scale", torch.tensor([centre, unit]))
        self.lstm = nn.LSTM(1, PAPER_UNITS, num_layers=2, batch_first=True)
        self.head = nn.Linear(PAPER_UNITS, horizons)

    def forward(self, sequence: torch.Tensor) -> torch.Tensor:
        centre, unit = self.scale
        return centre + unit * self.head(self.lstm((sequence - centre) / unit)[0])


def fit_corrector(sequence: np.ndarray, facts: np.ndarray, errors: np.ndarray) -> Corrector:
    """A fixed number of updates, so that no held-back data is spent on stopping early."""
    inputs, told, wanted = (torch.tensor(a, dtype=torch.float32) for a in (sequence, facts, errors))
    network = Corrector(inputs.shape[2], told.shape[1], wanted.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.1, fused=True)
    updates = min(EPOCHS * len(wanted) // BATCH + 1, MAX_UPDATES)
    for update, rows in enumerate(torch.randint(len(wanted), (updates, BATCH))):
        optimiser.param_groups[0]["lr"] = RATE * (1 - update / updates)
        optimiser.zero_grad()
        nn.functional.mse_loss(network(inputs[rows], told[rows]), wanted[rows]).backward()
        optimiser.step()
    return network


def fit_paper(windows: Windows, horizons: np.ndarray) -> PaperLstm:
    """Each epoch is one pass over the index and one update, against its copy shifted in time."""
    windows = windows[np.arange(0, len(windows.now), max(min(STEPS, len(windows.now) // 8), 1))]
    leads = np.clip(horizons.round().astype(int), 1, STEPS - 1)
    ahead = np.pad(windows.steps, ((0, 0), (0, STEPS)), constant_values=np.nan)
    inputs = torch.tensor(paper_inputs(windows), dtype=torch.float32)
    wanted = torch.tensor(ahead[:, np.arange(STEPS)[:, None] + leads], dtype=torch.float32)
    is_known = torch.tensor(windows.is_known[..., None]) & ~wanted.isnan()
    network = PaperLstm(len(horizons), float(inputs.mean()), float(inputs.std()) + 1e-3)
    optimiser = torch.optim.Adam(network.parameters(), PAPER_RATE)
    for _ in range(PAPER_EPOCHS if is_known.any() else 0):
        optimiser.zero_grad()
        nn.functional.mse_loss(network(inputs)[is_known], wanted[is_known]).sqrt().backward()
        optimiser.step()
    return network
