"""Repeatable training in torch, and a network's weights as the plain arrays of a `Payload`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch


@contextmanager
def reproducible(seed: int) -> Iterator[None]:
    """Seed torch and keep it on one thread, since the order of a sum depends on the threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def weights_of(network: torch.nn.Module) -> dict[str, np.ndarray]:
    """A copy, so that further training leaves it as it is."""
    return {name: tensor.numpy().copy() for name, tensor in network.state_dict().items()}


def load_weights(network: torch.nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(weights[name]) for name in network.state_dict()})
