"""Training many small survival networks at once, each on its own rows and inputs."""

import numpy as np
import torch
from torch import nn

from udfs.networks.training import reproducible, weights_of
from udfs.remaining.trials import Rows

UNITS, BATCH, UPDATES, RATE, PENALTY = 32, 128, 500, 0.03, 0.02


class Committee(nn.Module):
    """Independent networks in one batch of matrices: twenty cost little more than one."""

    def __init__(self, members: int, inputs: int, centre: float) -> None:
        super().__init__()
        self.first = nn.Parameter(torch.randn(members, inputs, UNITS) * 0.03)
        self.first_bias = nn.Parameter(torch.zeros(members, 1, UNITS))
        self.second = nn.Parameter(torch.randn(members, UNITS, UNITS) * 0.15)
        self.second_bias = nn.Parameter(torch.zeros(members, 1, UNITS))
        self.last = nn.Parameter(torch.zeros(members, UNITS, 2))
        self.last_bias = nn.Parameter(torch.tensor([centre, 0]).repeat(members, 1, 1))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = torch.tanh(inputs @ self.first + self.first_bias)
        hidden = torch.tanh(hidden @ self.second + self.second_bias)
        return hidden @ self.last + self.last_bias


def fit_committee(
    rows: Rows, watched: np.ndarray, failures: int, max_hours: float, seed: int
) -> dict[str, np.ndarray]:
    """Maximise the log-logistic likelihood, in which a row with no defect says "at least".

    `watched` is members × rows: for how many hours a member may know what followed a row. It does
    not learn from a row with none.
    """
    columns = rows.inputs, rows.hours, rows.weight, watched
    x, t, w, seen = (torch.tensor(column, dtype=torch.float32) for column in columns)
    has_ended = torch.tensor(rows.is_defect)
    with reproducible(seed):
        centre = float(np.log(np.average(rows.hours.clip(max=max_hours), weights=rows.weight)))
        committee = Committee(len(seen), x.shape[1], centre)
        optimiser = torch.optim.Adam(committee.parameters(), RATE, fused=True)
        draws = torch.multinomial((seen > 0) * w.sqrt(), UPDATES * BATCH, replacement=True)
        for update, batch in enumerate(draws.split(BATCH, dim=1)):
            # Looking away at a random time leaves the likelihood true, and keeps the far future,
            # which the tags cannot foretell, from drowning the near one.
            reach = (1.5 * 30 ** -torch.rand(batch.shape)).clamp(max=1)
            until = torch.minimum(seen.gather(1, batch), max_hours * reach)
            is_seen = has_ended[batch] & (t[batch] <= until)
            mean, log_spread = committee(x[batch]).unbind(dim=2)
            z = (torch.minimum(t[batch], until).log() - mean) / log_spread.exp()
            losses = (1 + is_seen) * nn.functional.softplus(z) - is_seen * (z - log_spread)
            shares = w[batch].sqrt()
            loss = (losses * shares / shares.sum(dim=1, keepdim=True)).sum()
            # With few failures, any slow signal can tell their dates by heart. So each input must
            # earn its place, the more the fewer there are.
            sizes = committee.first.norm(dim=2)
            optimiser.zero_grad()
            (loss + (3 * sizes / failures**1.5 + PENALTY * sizes**2).sum()).backward()
            _clip_each(committee)
            optimiser.param_groups[0]["lr"] = RATE * (1 - update / UPDATES)
            optimiser.step()
    return weights_of(committee)


def _clip_each(committee: Committee) -> None:
    """Bound each member's gradient by itself, so that none learns anything from another's rows."""
    gradients = [p.grad for p in committee.parameters() if p.grad is not None]
    norms = torch.stack([g.square().sum(dim=(1, 2), keepdim=True) for g in gradients]).sum(dim=0)
    for gradient in gradients:
        gradient /= norms.sqrt().clamp(min=3)
