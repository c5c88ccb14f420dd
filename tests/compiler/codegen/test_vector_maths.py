"""The float32 polynomials, and the random bits."""

import math

import numpy as np
import pytest

from sporule_compiler import primitives
from sporule_compiler.primitives.elementwise import threefry
from tests.compiler.graphs import compute

# The exact function, the most units in the last place, and where the polynomial does its work.
FUNCTIONS = {
    "exp": (np.exp, 1.5, (-105, 90)),
    "log": (np.log, 1.5, (0.25, 4)),
    "tanh": (np.tanh, 3, (-10, 10)),
    "erf": (np.vectorize(math.erf), 2, (-4.5, 4.5)),
    "sin": (np.sin, 2, (-70, 70)),
    "cos": (np.cos, 2, (-70, 70)),
    "tan": (np.tan, 4, (-70, 70)),
}
LIMITS = np.finfo(np.float32)


def arguments(low, high):
    """Every exponent and sign, a fine grid, and the neighbours of each change of formula."""
    everywhere = np.arange(0, 2**32, 21_473).astype(np.uint32).view(np.float32)
    edges = np.array([1, 4, 10, 0.5**0.5, 2**0.5, 87.33655, 88.72284, 104, LIMITS.tiny], np.float32)
    near = (edges.view(np.int32)[:, None] + np.arange(-64, 65, dtype=np.int32)).view(np.float32)
    grid = np.linspace(low, high, 200_001, dtype=np.float32)
    return np.concatenate([everywhere, near.ravel(), -near.ravel(), grid])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_units_in_the_last_place(name):
    function, most, interval = FUNCTIONS[name]
    x = arguments(*interval)
    found = compute(getattr(primitives, name), x)
    with np.errstate(all="ignore"):
        exact = function(x.astype(np.float64))
        rounded = exact.astype(np.float32)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(found[~finite], rounded[~finite])
    errors = np.abs(found[finite] - exact[finite]) / np.spacing(np.abs(rounded[finite]))
    assert errors.max() <= most, x[finite][errors.argmax()]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("exp", [1, 1, np.inf, 0, np.nan, np.inf, 0]),
        ("log", [-np.inf, -np.inf, np.inf, np.nan, np.nan, math.log(LIMITS.max), np.nan]),
        ("tanh", [0.0, -0.0, 1, -1, np.nan, 1, -1]),
        ("erf", [0.0, -0.0, 1, -1, np.nan, 1, -1]),
    ],
)
def test_special_values(name, expected):
    x = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, LIMITS.max, LIMITS.min], np.float32)
    found = compute(getattr(primitives, name), x)
    # As text, the two zeros differ and NaN equals itself.
    assert repr(found.tolist()) == repr(np.array(expected, np.float32).tolist())


def test_the_logarithm_of_one_is_zero():
    assert not compute(primitives.log, np.ones(3, np.float32)).any()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_lane_of_a_tail_has_the_bits_of_any_other(name):
    function, x = getattr(primitives, name), np.linspace(0.01, 5, 150, dtype=np.float32)
    whole = compute(function, x)
    for start, count in [(0, 1), (3, 2), (5, 17), (1, 149)]:
        part = slice(start, start + count)
        np.testing.assert_array_equal(compute(function, x[part]), whole[part])


def test_threefry_gives_the_published_answer():
    low, high = threefry(*np.zeros((4, 1), np.uint32))
    assert (low.item(), high.item()) == (0x6B200159, 0x99BA4EFE)


def test_the_kernel_draws_the_bits_of_threefry():
    keys, counters = np.random.default_rng(0).integers(0, 2**64, (2, 101), np.uint64)
    keys[0] = counters[0] = 0
    found = compute(primitives.random_bits, keys, counters)
    assert found[0] == 0x6B200159
    np.testing.assert_array_equal(found, primitives.random_bits.evaluate(keys, counters))


@pytest.mark.parametrize(("name", "most"), [("power", 0.51), ("atan2", 4)])
def test_functions_of_two_numbers(name, most):
    special = [0, 1, 2, 3, 0.5, 1e-40, LIMITS.max, np.inf, np.nan]
    numbers = np.float32([*special, *np.geomspace(1e-3, 200, 300)])
    a, b = np.meshgrid(*[np.concatenate([numbers, -numbers])] * 2)
    found = compute(getattr(primitives, name), a, b)
    with np.errstate(all="ignore"):
        exact = getattr(np, name)(a.astype(float), b.astype(float))
        rounded = exact.astype(np.float32)
    plain = np.isfinite(rounded) & (rounded != 0)
    assert repr(found[~plain].tolist()) == repr(rounded[~plain].tolist())
    assert (
        np.abs(found[plain] - exact[plain]) / np.spacing(np.nextafter(np.abs(rounded[plain]), 0))
    ).max() <= most


def test_a_remainder_is_exact():
    special = [0, 1, 3, 0.1, 1e-45, 1e-40, 2**28, 2**28 - 16, LIMITS.max, np.inf, np.nan]
    numbers = np.float32([*special, *np.geomspace(1e-12, 1e12, 300), *np.arange(40) * 0.1])
    a, b = np.meshgrid(*[np.concatenate([numbers, -numbers])] * 2)
    with np.errstate(all="ignore"):
        expected = np.fmod(a, b)
    assert repr(compute(primitives.truncated_modulo, a, b).tolist()) == repr(expected.tolist())
