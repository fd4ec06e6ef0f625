import numpy as np
import torch

from udfs.networks import layers
from udfs.networks.training import load_weights, reproducible, weights_of
from udfs.payload import Payload


def network():
    recurrent = torch.nn.LSTM(3, 5, bidirectional=True, batch_first=True)
    return torch.nn.ModuleDict({"lstm": recurrent, "head": torch.nn.Linear(10, 2)})


def test_numpy_layers_equal_torch():
    with reproducible(1):
        net, inputs = network(), torch.randn(4, 6, 3)
    weights, steps = weights_of(net), inputs.numpy()
    forward = layers.lstm(weights, "lstm", steps)
    backward = layers.lstm(weights, "lstm", steps[:, ::-1], "l0_reverse")[:, ::-1]
    ours = layers.linear(weights, "head", np.concatenate([forward, backward], axis=2))
    np.testing.assert_allclose(ours, net["head"](net["lstm"](inputs)[0]).detach(), atol=1e-6)


def test_a_seed_gives_the_same_bytes_and_they_load_back():
    with reproducible(7):
        first = Payload(arrays=weights_of(network())).to_bytes()
    with reproducible(7):
        second, other = Payload(arrays=weights_of(network())).to_bytes(), network()
    assert first == second != Payload(arrays=weights_of(other)).to_bytes()
    load_weights(other, Payload.from_bytes(first).arrays)
    assert Payload(arrays=weights_of(other)).to_bytes() == first
