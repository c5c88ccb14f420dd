"""Each reference names its inputs. Those that start with a capital are the op's states."""

import inspect

import numpy as np

from . import FLOATS, ROUGH, Draw, Sample, record

NUMBERS = {
    "lr": 0.1,
    "b1": 0.75,
    "b2": 0.5,
    "p1": 0.25,
    "p2": 0.125,
    "eps": 0.01,
    "l1": 0.5,
    "l2": 0.25,
}
NUMBERS |= {"power": -0.5, "step": 3, "decay": 0.375}
ROWS = np.int32([3, 0])


def update(name, reference, returns=None, moves_all_rows=False, **attributes):
    names = list(inspect.signature(reference).parameters)
    states, is_sparse = [n for n, x in enumerate(names) if x[0].isupper()], "rows" in names
    # The states in capitals are sums of squares.
    inputs = [
        ROWS
        if x == "rows"
        else NUMBERS.get(x)
        or Draw(
            [2 if is_sparse and x == "g" else 4, 19],
            (4, 6) if len(x) > 1 and x.isupper() else (-2, 2),
        )
        for x in names
    ]

    def whole(*given, **_):
        new = [given[n].copy() for n in states]
        rows = ROWS if is_sparse and not moves_all_rows else ...
        if moves_all_rows:
            given = [*given[:-2], np.eye(4)[ROWS].T @ given[-2], ROWS]
        results = reference(*(x[rows] if n in states else x for n, x in enumerate(given)))
        for state, result in zip(new, results, strict=True):
            state[rows] = result
        return new[:returns] + new

    record(
        name,
        whole,
        [Sample(*inputs, **attributes)],
        FLOATS,
        states=states,
        differentiable=False,
        **ROUGH,
    )


def mix(old, rate, new):
    return rate * old + (1 - rate) * new


def shrink(x, lr, l1, l2):
    return np.sign(x) * np.maximum(abs(x) - lr * l1, 0) / (1 + lr * l2)


def momentum(W, M, lr, g, b1):
    return W - lr * (M * b1 + g), M * b1 + g


def adam(W, M, VV, p1, p2, lr, b1, b2, eps, g):
    M, VV = mix(M, b1, g), mix(VV, b2, g * g)
    return W - lr * (1 - p2) ** 0.5 / (1 - p1) * M / (VV**0.5 + eps), M, VV


def sparse_adam(W, M, VV, p1, p2, lr, b1, b2, eps, g, rows):
    return adam(W, M, VV, p1, p2, lr, b1, b2, eps, g)


def amsgrad(W, M, VV, TOP, p1, p2, lr, b1, b2, eps, g):
    M, VV = mix(M, b1, g), mix(VV, b2, g * g)
    TOP = np.maximum(TOP, VV)
    return W - lr * (1 - p2) ** 0.5 / (1 - p1) * M / (TOP**0.5 + eps), M, VV, TOP


def decayed_adam(W, M, VV, lr, b1, b2, eps, decay, g):
    M, VV = mix(M, b1, g), mix(VV, b2, g * g)
    return W - lr * (M / (VV**0.5 + eps) + decay * W), M, VV


def adamax(W, M, VV, p1, lr, b1, b2, eps, g):
    M, VV = mix(M, b1, g), np.maximum(b2 * VV, abs(g))
    return W - lr / (1 - p1) * M / (VV + eps), M, VV


def adadelta(W, AA, UU, lr, b1, eps, g):
    AA = mix(AA, b1, g * g)
    step = g * ((UU + eps) / (AA + eps)) ** 0.5
    return W - lr * step, AA, mix(UU, b1, step**2)


def adagrad(W, AA, lr, g, *, eps=0):
    return W - lr * g / ((AA + g * g) ** 0.5 + eps), AA + g * g


def proximal_adagrad(W, AA, lr, l1, l2, g):
    W, AA = adagrad(W, AA, lr, g)
    return shrink(W, lr / AA**0.5, l1, l2), AA


def dual_averaging(W, G, SS, g, lr, l1, l2, step):
    G, SS = G + g, SS + g * g
    return -lr * shrink(G, step, l1, 0) / (l2 * step * lr + SS**0.5), G, SS


def ftrl(W, AA, L, g, lr, l1, l2, power):
    total = AA + g * g
    L = L + g - (total**-power - AA**-power) / lr * W
    return -shrink(L, 1, l1, 0) / (total**-power / lr + 2 * l2), total, L


def centred(W, G, SS, M, g, lr, b1, b2, eps):
    G, SS = mix(G, b1, g), mix(SS, b1, g * g)
    M = b2 * M + lr * g / (SS - G * G + eps) ** 0.5
    return W - M, G, SS, M


def rmsprop(W, SS, M, lr, g, b1, b2, eps):
    SS = mix(SS, b1, g * g)
    M = b2 * M + lr * g / (SS + eps) ** 0.5
    return W - M, SS, M


def agreement(M, b1, g):
    return np.sign(g * mix(M, b1, g))


update("ApplyGradientDescent", lambda W, lr, g: [W - lr * g])
update("ApplyProximalGradientDescent", lambda W, lr, l1, l2, g: [shrink(W - lr * g, lr, l1, l2)])
update("ApplyMomentum", momentum, 1)
update(
    "FusedWeightScaleApplyMomentum",
    lambda decay, b2, W, M, lr, g, b1: momentum(W, M, lr, (W * decay + g) * b2, b1),
    1,
)
update("Adam", adam)
update(
    "ApplyAdamWithAmsgrad",
    lambda W, M, VV, TOP, p1, p2, lr, g: amsgrad(W, M, VV, TOP, p1, p2, lr, 0.9, 0.999, 1e-8, g),
)
update("ApplyAdamWithAmsgradV2", amsgrad)
update("FusedSparseAdam", sparse_adam, moves_all_rows=True)
update("FusedSparseLazyAdam", sparse_adam)
update(
    "FusedCastAdamWeightDecay",
    lambda W, M, VV, lr, b1, b2, eps, decay, g, step: decayed_adam(
        W, M, VV, lr, b1, b2, eps, decay, g / step
    ),
)
update("AdamWeightDecay", decayed_adam)
update("ApplyAdaMax", adamax)
update("ApplyAdadelta", adadelta)
update("ApplyAdagrad", lambda W, AA, lr, g: adagrad(W, AA, lr, g))
update("ApplyAdagradV2", lambda W, AA, lr, g: adagrad(W, AA, lr, g, eps=0.5), epsilon=0.5)
update("ApplyProximalAdagrad", proximal_adagrad)
update("ApplyAdagradDA", dual_averaging, 1)
update("ApplyFtrl", ftrl, 1)
update("ApplyRMSProp", rmsprop, 1)
update("ApplyCenteredRMSProp", centred, 1)
update(
    "ApplyAddSign",
    lambda W, M, lr, b2, decay, b1, g: (
        W - lr * (b2 + decay * agreement(M, b1, g)) * g,
        mix(M, b1, g),
    ),
)
update(
    "ApplyPowerSign",
    lambda W, M, lr, b2, decay, b1, g: (
        W - lr * np.exp(b2 * decay * agreement(M, b1, g)) * g,
        mix(M, b1, g),
    ),
)
update("SparseApplyAdagrad", lambda W, AA, g, rows: adagrad(W, AA, 0.5, g), lr=0.5)
update(
    "SparseApplyAdagradV2",
    lambda W, AA, g, rows: adagrad(W, AA, 0.5, g, eps=0.25),
    lr=0.5,
    epsilon=0.25,
)
for name in ("SparseApplyFtrl", "FusedSparseFtrl"):
    update(
        name,
        lambda W, AA, L, g, rows: ftrl(W, AA, L, g, 0.5, 0.25, 0.125, -0.5),
        lr=0.5,
        l1=0.25,
        l2=0.125,
        lr_power=-0.5,
    )
update(
    "SparseApplyRMSProp",
    lambda W, SS, M, lr, g, rows: rmsprop(W, SS, M, lr, g, 0.75, 0.5, 0.25),
    rho=0.75,
    momentum=0.5,
    epsilon=0.25,
)
update(
    "SparseApplyCenteredRMSProp",
    lambda W, G, SS, M, lr, b1, b2, eps, g, rows: centred(W, G, SS, M, g, lr, b1, b2, eps),
    1,
)
for name in ("SparseApplyProximalAdagrad", "FusedSparseProximalAdagrad"):
    update(
        name,
        lambda W, AA, lr, l1, l2, g, rows: proximal_adagrad(W, AA, lr, l1, l2, g),
    )
update(
    "SparseApplyAdagradDA",
    lambda W, G, SS, g, rows, lr, l1, l2, step: dual_averaging(W, G, SS, g, lr, l1, l2, step),
    1,
)
update("SparseApplyMomentum", lambda W, M, lr, g, rows, b1: momentum(W, M, lr, g, b1), 1)
update(
    "SparseApplyProximalGradientDescent",
    lambda W, lr, l1, l2, g, rows: [shrink(W - lr * g, lr, l1, l2)],
)


def descent(W, g, lr, M, b1, S):
    g = g + W * 0.5
    M = np.where(S > 0, g, M * b1 + g * 0.75)
    return W - lr * M, M, np.minimum(S, 0)


update("SGD", descent, 1, dampening=0.25, weight_decay=0.5)
