"""Random chains of views, writes, reductions and products give exactly NumPy's values.

They aim at index arithmetic: odd steps, empty axes, and sizes on both sides of a vector's width.
Every value is a small whole number, so nothing is rounded. `--exhaustive` runs 18,000.
"""

import math
import random

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor
from tests.compiler.graphs import function_from

SIZES = [0, *[1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 33, 64, 67] * 3]
DTYPES = ["float32"] * 5 + ["float64", "float16", "int64", "int32", "int8"]
MOST_ELEMENTS, LARGEST_VALUE = 40_000, 1000
SHARES = 18


class Chain:
    """Source that serves arrays and tensors alike, and what NumPy has made of it so far."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.dtype, self.inputs, self.lines = self.random.choice(DTYPES), [], []
        shape = [MOST_ELEMENTS + 1]
        while math.prod(shape) > MOST_ELEMENTS:
            shape = self.random.choices(SIZES, k=self.random.randint(1, 4))
        self.x = self.numbers.integers(-9, 10, shape).astype(self.dtype)
        self.inputs.append(self.x)
        for _ in range(self.random.randint(2, 4)):
            if self.x.ndim:
                self.extend()

    def extend(self):
        count, line = len(self.inputs), self.random.choice(self.STEPS)(self)
        scope = {"x": self.x.copy(), "inputs": self.inputs, "library": np}
        with np.errstate(over="ignore"):
            exec(line, scope)
        x = np.asarray(scope["x"])
        if x.size <= MOST_ELEMENTS and np.abs(x.astype(float)).max(initial=0) <= LARGEST_VALUE:
            self.x = x
            self.lines.append(line)
        else:
            del self.inputs[count:]

    def operand(self, shape):
        self.inputs.append(self.numbers.integers(-3, 4, shape).astype(self.dtype))
        return f"inputs[{len(self.inputs) - 1}]"

    def broadcast_operand(self, shape):
        sizes = [self.random.choice([size, size, 1]) for size in shape]
        return self.operand(sizes[self.random.choice([0, 0, 1]) :])

    def axis(self):
        return self.random.randrange(self.x.ndim)

    def slices(self):
        bounds, steps = [None] * 4 + [1, 2, -1, -3, 16], [1, 1, 1, 2, 3, 4, 5, -1, -1, -2]
        return tuple(
            slice(*self.random.choices(bounds, k=2), self.random.choice(steps))
            if self.random.random() < 0.6
            else slice(None)
            for _ in self.x.shape
        )

    def sliced(self):
        return f"x = x[{self.slices()}]"

    def transposed(self):
        return f"x = x.transpose({tuple(self.random.sample(range(self.x.ndim), self.x.ndim))})"

    def reshaped(self):
        size = self.random.choice([n for n in SIZES if n and self.x.size % n == 0])
        return f"x = x.reshape({self.random.choice([(-1, size), (size, -1), (-1,)])})"

    def combined(self):
        forms = ["x + {}", "x * {}", "library.maximum(x, {})", "library.where(x > 0, x, {})"]
        return "x = " + self.random.choice(forms).format(self.broadcast_operand(self.x.shape))

    def reduced(self):
        axes = tuple({self.axis(), self.axis()})
        has_elements = all(self.x.shape[axis] for axis in axes)
        name = self.random.choice(["sum"] + ["max", "min"] * has_elements)
        form = self.random.choice(["{}({}){}", "x - {}({}, keepdims=True){}"])
        return "x = " + form.format(
            f"library.{name}", f"x, axis={axes}", f".astype('{self.dtype}')"
        )

    def scanned(self):
        return f"x = x.cumsum({self.axis()}).astype('{self.dtype}')"

    def joined(self):
        shape = list(self.x.shape)
        shape[axis := self.axis()] = self.random.choice(SIZES)
        parts = self.random.sample(["x", "x", self.operand(shape)], 2)
        return f"x = library.concatenate([{', '.join(parts)}], {axis})"

    def padded(self):
        widths = tuple(tuple(self.random.choices([0, 0, 1, 3], k=2)) for _ in self.x.shape)
        return f"x = library.pad(x, {widths}, 'constant')"

    def gathered(self):
        size = self.x.shape[axis := self.axis()]
        self.inputs.append(self.numbers.integers(-size, size, size and self.random.choice(SIZES)))
        return f"x = x[{':, ' * axis}inputs[{len(self.inputs) - 1}]]"

    def scattered(self):
        rows = self.numbers.permutation(len(self.x))[: self.random.choice(SIZES)]
        value = self.operand((len(rows), *self.x.shape[1:]))
        self.inputs.append(rows)
        return f"x = x + 1; x[inputs[{len(self.inputs) - 1}]] = {value}"

    def written(self):
        place = self.slices()
        return f"x = x + 1; x[{place}] = {self.broadcast_operand(self.x[place].shape)}"

    def multiplied(self):
        factor = self.operand((self.x.shape[-1], self.random.choice(SIZES)))
        return f"x = library.matmul(x, {factor})"

    STEPS = (
        *[sliced, transposed, combined, reduced] * 2,
        *[reshaped, scanned, joined, padded, gathered, scattered, written, multiplied],
    )


def check(seed):
    chain = Chain(seed)
    body = "".join(f"    {line}\n" for line in ["x = inputs[0]", *chain.lines, "return x"])
    text = f"def program(*inputs):\n{body}"
    program = function_from(text, library=ms.numpy)
    dynamic = [
        Tensor(shape=[None] * x.ndim, dtype=x.dtype) if x.ndim else Tensor(x) for x in chain.inputs
    ]
    way = [program, ms.jit(program), ms.jit(program), ms.jit(program, dynamic)][seed % 4]
    try:
        found = way(*map(Tensor, chain.inputs)).asnumpy()
        np.testing.assert_array_equal(found, chain.x, strict=True)
    except Exception as error:
        error.add_note(f"Seed {seed}, {chain.dtype} {[x.shape for x in chain.inputs]}:\n{text}")
        raise


@pytest.mark.parametrize("share", range(SHARES))
def test_generated_kernels(share, pytestconfig):
    for number in range(1000 if pytestconfig.getoption("exhaustive") else 12):
        check(share * 1000 + number)
