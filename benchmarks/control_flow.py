"""Race loops: a `while` with an `if` against NumPy, and `nn.LSTM` and `nn.GRU` against PyTorch."""

import statistics
import time

import numpy as np
import torch

import sporule as ms
from sporule import Tensor, nn

TURNS, ROUNDS, ROUND_SECONDS = 10_000, 7, 0.15
# The length, the batch, the width and the layers.
SIZES = [(100, 1, 128, 1), (35, 20, 200, 2), (50, 64, 256, 1), (128, 16, 512, 1), (200, 8, 32, 1)]


def seconds(function):
    # The other's threads spin for a while.
    time.sleep(0.05)
    function()
    start, calls = time.perf_counter(), 0
    while time.perf_counter() < start + ROUND_SECONDS:
        function()
        calls += 1
    return (time.perf_counter() - start) / calls


def speed(ours, theirs):
    np.testing.assert_allclose(ours(), theirs(), rtol=1e-3, atol=1e-4)
    return statistics.median(seconds(theirs) / seconds(ours) for _ in range(ROUNDS))


def wander(x, turns):
    while turns > 0:
        x = x * 0.5 - 1
        if x.sum() < 0:
            x = x + 3
        turns -= 1
    return x


def recurrent(kind, length, batch, width, layers):
    """The speeds of inference and of a loss with all its gradients."""
    ours, theirs = (getattr(module, kind)(width, width, layers) for module in (nn, torch.nn))
    weights = ours.trainable_params()
    theirs.load_state_dict({x.name: torch.tensor(x.asnumpy()) for x in weights})
    data = np.random.default_rng(0).standard_normal((length, batch, width), np.float32)
    x, y = Tensor(data), torch.tensor(data)
    gradients = ms.grad(lambda x: ours(x)[0].square().mean(), None, weights)
    gradients = ms.jit(gradients) if ms.get_context("mode") == ms.GRAPH_MODE else gradients

    def their_gradients():
        theirs.zero_grad()
        theirs(y)[0].square().mean().backward()
        return theirs.get_parameter(weights[-1].name).grad.numpy()

    inference = speed(lambda: ours(x)[0].asnumpy(), torch.no_grad()(lambda: theirs(y)[0].numpy()))
    return inference, speed(lambda: gradients(x)[-1].asnumpy(), their_gradients)


def main():
    data, graph = np.arange(8, dtype=np.float32), ms.jit(wander)
    x, turns = Tensor(data), ms.mutable(TURNS)
    ratio = speed(lambda: graph(x, turns).asnumpy(), lambda: wander(data, TURNS))
    print(f"A while with an if, on 8 floats: {ratio:.1f} times NumPy's speed")
    for kind in ("LSTM", "GRU"):
        for sizes in SIZES:
            ratios = []
            for mode in (ms.GRAPH_MODE, ms.PYNATIVE_MODE):
                ms.set_context(mode=mode)
                ratios += recurrent(kind, *sizes)
            words = "{:.2f} and {:.2f} in a graph, {:.2f} and {:.2f} eagerly".format(*ratios)
            print(f"{kind} {sizes}, inference and training: {words}", flush=True)


if __name__ == "__main__":
    main()
