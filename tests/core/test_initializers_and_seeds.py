import math
import os

import numpy as np
import pytest

import sporule
from sporule import Tensor, nn
from sporule._core import seeds
from sporule._core.initializers import (
    Constant,
    HeNormal,
    HeUniform,
    Initializer,
    Normal,
    One,
    TruncatedNormal,
    Uniform,
    XavierNormal,
    XavierUniform,
    Zero,
    initializer,
)
from tests.fresh_process import run_code

SHAPE, FAN_IN, FAN_OUT = (100, 50, 3, 3), 450, 900


def sample(init):
    sporule.set_seed(0)
    return initializer(init, SHAPE, sporule.float64).asnumpy()


@pytest.mark.parametrize(
    ("init", "number"),
    [("zeros", 0), ("ones", 1), (Zero(), 0), (One(), 1), (Constant(2.5), 2.5), (-3, -3)],
)
def test_constants(init, number):
    tensor = initializer(init, [2, 1])
    assert (tensor.tolist(), tensor.dtype) == ([[number]] * 2, sporule.float32)


@pytest.mark.parametrize(
    ("init", "deviation", "is_uniform"),
    [
        ("normal", 0.01, False),
        ("truncatedNormal", 0.01, False),
        ("uniform", 0.07 / math.sqrt(3), True),
        (Uniform(3), math.sqrt(3), True),
        ("xavier_uniform", math.sqrt(2 / (FAN_IN + FAN_OUT)), True),
        (XavierNormal(gain=2), 2 * math.sqrt(2 / (FAN_IN + FAN_OUT)), False),
        ("he_normal", math.sqrt(2 / FAN_IN), False),
        ("HeUniform", math.sqrt(2 / FAN_IN), True),
        (HeNormal(0.5, "fan_out"), math.sqrt(2 / 1.25 / FAN_OUT), False),
        (HeUniform(nonlinearity="tanh"), 5 / 3 / math.sqrt(FAN_IN), True),
    ],
)
def test_distributions(init, deviation, is_uniform):
    values = sample(init) / deviation
    assert (values.mean(), values.std()) == pytest.approx((0, 1), abs=0.02)
    assert (np.abs(values).max() <= math.sqrt(3)) == is_uniform


def test_normal_takes_sigma_and_then_the_mean():
    values = sample(Normal(2, 5))
    assert (values.mean(), values.std()) == pytest.approx((5, 2), abs=0.04)


@pytest.mark.parametrize(
    ("sigma", "mean", "low", "high"),
    [(1, 0, -2, 2), (3, 1, -2, 2), (1, 3, -1, 0.5), (0.5, 0, 6, 6.5), (0.5, 0, -6.5, -6)],
)
def test_truncation_is_at_values(sigma, mean, low, high):
    values = sample(TruncatedNormal(sigma, mean, low, high))
    assert low < values.min() and values.max() < high
    grid = np.linspace(low, high, 100_001)
    density = np.exp(-(((grid - mean) / sigma) ** 2) / 2)
    chances = (
        np.interp(np.quantile(values, [0.1, 0.5, 0.9]), grid, density.cumsum()) / density.sum()
    )
    np.testing.assert_allclose(chances, [0.1, 0.5, 0.9], atol=0.01)


def test_truncation_with_no_spread():
    assert initializer(TruncatedNormal(0, 1), 2).tolist() == [1, 1]
    assert initializer(TruncatedNormal(0.02, 0, -2, -2), 2).tolist() == [-2, -2]


def test_shapes_and_types():
    assert initializer("ones", 3).shape == (3,)
    assert initializer("ones", ()).shape == ()
    assert initializer("he_normal", (0, 3)).shape == (0, 3)
    assert initializer("normal", 2, sporule.bfloat16).dtype is sporule.bfloat16
    tensor = Tensor([1, 2])
    assert initializer(tensor, (2,)) is tensor


def test_an_initializer_of_ones_own():
    class Counting(Initializer):
        def _initialize(self, arr):
            arr.flat = range(arr.size)

    assert nn.Dense(2, 2, Counting()).weight.tolist() == [[0, 1], [2, 3]]


def test_a_seed_repeats_weights_dropout_and_numpy(mode):
    dropout, x = nn.Dropout().set_train(), Tensor(np.ones(100, np.float32))

    def draws(seed):
        sporule.set_seed(seed)
        assert sporule.get_seed() == seed
        weights = [nn.Dense(3, 3).weight.tolist() for _ in range(2)]
        return [*weights, dropout(x).tolist(), dropout(x).tolist(), np.random.random()]

    first = draws(1)
    assert first[0] != first[1] and first[2] != first[3]
    assert all(a != b for a, b in zip(draws(2**40), first))
    assert draws(1) == first


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda: initializer("unheard", 2), ValueError, "unheard"),
        (lambda: initializer([1.0], 1), TypeError, "init"),
        (lambda: initializer("ones", (-1, 2)), ValueError, "shape"),
        (lambda: initializer("ones", (1.0,)), TypeError, "shape"),
        (lambda: initializer(Tensor([1.0]), 2), ValueError, "shape"),
        (lambda: initializer(XavierUniform(), 2), ValueError, "rank 2"),
        (lambda: initializer(Initializer(), 2), NotImplementedError, "_initialize"),
        (lambda: Normal(-1), ValueError, "sigma"),
        (lambda: TruncatedNormal(a=1, b=0), ValueError, "'b'"),
        (lambda: HeNormal(mode="fan"), ValueError, "mode"),
        (lambda: HeNormal(nonlinearity="swish"), ValueError, "nonlinearity"),
        (lambda: sporule.set_seed(-1), ValueError, "seed"),
        (lambda: sporule.set_seed(1.0), TypeError, "seed"),
        (lambda: sporule.set_seed(True), TypeError, "seed"),
    ],
)
def test_bad_arguments(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse()


@pytest.mark.parametrize("dtype", [sporule.float16, sporule.bfloat16])
def test_rounding_takes_no_initial_value_out_of_its_range(dtype):
    for scale in (1, 0.07, 0.3):
        found = initializer(Uniform(scale), 100_000, dtype).asnumpy().astype(float)
        assert -scale <= found.min() < -0.98 * scale and 0.98 * scale < found.max() < scale
    found = initializer(TruncatedNormal(1, 0, 0.1, 0.3), 20_000, dtype).asnumpy().astype(float)
    assert found.min() >= 0.1 and found.max() <= 0.3
    with pytest.raises(ValueError, match="scale"):
        initializer(Uniform(1e39), 2, dtype)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_child_draws_on_from_a_generator_that_another_thread_held():
    run_code("""
        import os, signal, threading
        import numpy as np
        import sporule
        from sporule.common.initializer import initializer

        sporule.set_seed(1)
        expected = initializer("uniform", 4).tolist()
        sporule.set_seed(1)
        holder = threading.Thread(target=np.random.get_bit_generator().lock.acquire)
        holder.start()
        holder.join()
        if not (child := os.fork()):
            signal.alarm(30)
            os._exit(initializer("uniform", 4).tolist() != expected)
        assert os.waitpid(child, 0)[1] == 0
    """)


def test_a_resumed_run_draws_the_same_from_a_functions_seed():
    sporule.set_seed(0)
    sporule.ops.rand(3, seed=5)
    found = []
    for step in (10, 20, 10):
        seeds.restart_at(step)
        found.append(sporule.ops.rand(3, seed=5).tolist())
    assert found[0] == found[2] != found[1]
