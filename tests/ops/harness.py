"""Turns a record's samples into arrays, and runs them through Sporule and through the reference."""

import functools
import operator
import pkgutil
import zlib

import ml_dtypes
import numpy as np

import sporule
from sporule import Tensor, nn
from sporule._core.trace import Trace
from tests.contexts import within_context

from .records import FLOATS, HALVES, Draw
from .records.indexing import SUBSCRIPTS

_SYMBOLS = dict(
    pair.split(":")
    for pair in (
        *("+:add", "-:sub", "*:mul", "/:truediv", "//:floordiv", "%:mod", "**:pow", "@:matmul"),
        *("&:and_", "|:or_", "^:xor", "==:eq", "!=:ne", "<:lt", "<=:le", ">:gt", ">=:ge"),
    )
)
_PREFIXES = {"+": "pos", "-": "neg", "~": "invert"}
_FLOAT_EDGES = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 100.0, -100.0]

# Central differences cost two calls of the reference for each element that they probe.
_MOST_PROBED = 24
_STEP = 2.0**-20

WAYS = ("pynative", "graph", "dynamic")
TENSOR = object()


def look_up(name):
    return pkgutil.resolve_name(f"sporule.{name}" if "." in name else f"sporule.ops.{name}")


def function_for(name, attributes):
    """What `name` stands for, as a function of a sample's inputs."""
    if name in SUBSCRIPTS:
        return SUBSCRIPTS[name]
    if name in _SYMBOLS | _PREFIXES:
        return lambda *x: getattr(operator, (_SYMBOLS if x[1:] else _PREFIXES)[name])(*x)
    if name.startswith("."):
        return lambda x, *others: getattr(x, name[1:])(*others, **attributes)
    found = look_up(name)
    return found(**attributes) if isinstance(found, type) else lambda *x: found(*x, **attributes)


def leaves(tree):
    return [x for part in tree for x in leaves(part)] if isinstance(tree, tuple | list) else [tree]


def is_float(array):
    return array.dtype in FLOATS


def _random(generator, shape, domain, dtype):
    if dtype in FLOATS:
        return generator.uniform(*domain, shape).astype(dtype)
    if np.dtype(dtype) == bool:
        return generator.integers(0, 2, shape).astype(bool)
    low, high = (round(4 * end) for end in domain)
    return generator.integers(max(low, np.iinfo(dtype).min), high + 1, shape).astype(dtype)


def _edges(dtype):
    if dtype in FLOATS:
        return np.array(_FLOAT_EDGES, dtype)
    if np.dtype(dtype) == bool:
        return np.array([False, True])
    limits = np.iinfo(dtype)
    return np.array([limits.min, limits.max, 0, 1, max(limits.min, -1)], dtype)


def _filled(part, tensors):
    if isinstance(part, list):
        return [_filled(item, tensors) for item in part]
    return next(tensors) if part is TENSOR else part


class Case:
    """A sample with its numbers drawn. `edge_share` of them are replaced by edge values."""

    def __init__(self, record, sample, dtype, edge_share=0):
        self.record, self.sample, self.dtype = record, sample, dtype
        self.arrays = []
        generator = np.random.default_rng(zlib.crc32(repr(sample).encode()))

        def place(given):
            if isinstance(given, list):
                if not all(isinstance(size, int) for size in given):
                    return [place(part) for part in given]
                given = Draw(given)
            if isinstance(given, Draw):
                shape, kind = given.shape, given.dtype or dtype
                given = _random(generator, shape, given.domain or record.domain, kind)
                at_edge = generator.random(shape) < edge_share
                given = np.where(at_edge, generator.choice(_edges(kind), shape), given)
            if not isinstance(given, np.ndarray):
                return given
            self.arrays.append(given)
            return TENSOR

        # The inputs, with `TENSOR` for each array.
        self.outline = [place(given) for given in sample.inputs]

    def __repr__(self):
        return f"{self.record.name} on {self.sample} in {np.dtype(self.dtype)}"

    def inputs(self, tensors):
        return _filled(self.outline, iter(tensors))

    def widened(self):
        return [x.astype(np.float64) if is_float(x) else x for x in self.arrays]

    def reference(self, arrays):
        with np.errstate(all="ignore"):
            results = self.record.reference(*self.inputs(arrays), **self.sample.attributes)
        return [np.asarray(result) for result in leaves(results)]

    @functools.cached_property
    def expected(self):
        results = self.reference(self.widened())
        usual = self.dtype if self.dtype in FLOATS else np.float32
        standing = {
            np.dtype(float): usual,
            np.dtype(complex): np.complex128 if usual == np.float64 else np.complex64,
        }
        dtypes = [standing.get(x.dtype, x.dtype) for x in results]
        if self.record.gives:
            dtypes = leaves(self.record.gives(self.dtype, *self.outline))
        with np.errstate(all="ignore"):
            return [x.astype(dtype) for x, dtype in zip(results, dtypes, strict=True)]

    @functools.cached_property
    def cotangents(self):
        """One for each float result. They are sixteenths, which every float type holds exactly."""
        generator, choices = np.random.default_rng(0), np.arange(-31, 32, 2) / 16
        results = filter(is_float, self.expected)
        return [np.asarray(generator.choice(choices, x.shape), x.dtype) for x in results]

    def slopes(self):
        """For each float input, some flat positions and the reference's slope at each."""
        generator, arrays = np.random.default_rng(0), self.widened()

        def moved(array, position, step):
            copy = array.copy()
            copy.flat[position] += step
            results = self.reference([copy if x is array else x for x in arrays])
            return [x for x, typed in zip(results, self.expected) if is_float(typed)]

        def slope(array, position):
            ends = moved(array, position, _STEP), moved(array, position, -_STEP)
            rises = [np.sum((a - b) * weight) for a, b, weight in zip(*ends, self.cotangents)]
            return sum(rises) / (2 * _STEP)

        for array in filter(is_float, arrays):
            count = _MOST_PROBED if array.size < 10_000 else 3
            positions = generator.permutation(array.size)[:count]
            yield positions, np.array([slope(array, position) for position in positions])

    def function(self, name=None):
        """The op, or one of its spellings, as a function of the tensors alone."""
        function = function_for(name or self.record.name, self.sample.attributes)
        # A trace watches all that the function can reach, so that must not be the reference.
        states, outline = self.record.states, self.outline

        def with_states(*tensors):
            inputs = _filled(outline, iter(tensors))
            inputs = [x.copy() if n in states else x for n, x in enumerate(inputs)]
            return function(*inputs), [inputs[n] for n in states]

        return with_states

    def forward(self, way, name=None):
        return run(self.function(name), self.arrays, way)

    def trace(self, name):
        with Trace().active():
            self.function(name)(*map(Tensor, self.arrays))

    def gradients(self, way):
        """The gradient for each float input."""
        function, count = self.function(), len(self.arrays)
        floats = [is_float(x) for x in self.expected]

        def weighted(*tensors):
            results = [x for x, wanted in zip(leaves(function(*tensors[:count])), floats) if wanted]
            return tuple(x * cotangent for x, cotangent in zip(results, tensors[count:]))

        positions = tuple(n for n, array in enumerate(self.arrays) if is_float(array))
        return run(sporule.grad(weighted, positions), self.arrays + self.cotangents, way)


class Network(nn.Cell):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def construct(self, *tensors):
        return self.function(*tensors)


def call(function, tensors, way):
    """The results of `function`, run in one of the `WAYS`, as a flat list of arrays."""
    network = Network(function)
    if way == "dynamic":
        network.set_inputs(*(Tensor(shape=[None] * x.ndim, dtype=x.dtype) for x in tensors))
    with within_context(mode=sporule.PYNATIVE_MODE if way == "pynative" else sporule.GRAPH_MODE):
        return [np.array(result) for result in leaves(network(*tensors))]


def run(function, arrays, way):
    return call(function, [Tensor(array) for array in arrays], way)


def scattered(array):
    """The same values, column by column, backwards and with gaps between them."""
    memory = np.zeros([2 * size + 1 for size in array.shape], array.dtype, order="F")
    view = memory[(*[slice(-2, None, -2)] * array.ndim, ...)]
    view[...] = array
    return view


def _pairs(results, expected, context):
    forms = [[(x.shape, x.dtype) for x in side] for side in (results, expected)]
    assert forms[0] == forms[1], f"{context}: got {forms[0]}, and expected {forms[1]}"
    return zip(results, expected)


def assert_identical(results, expected, context):
    """Bit for bit, but for the sign and payload of a NaN, which IEEE 754 leaves open."""
    for pair in _pairs(results, expected, context):
        pair = [np.stack([x.real, x.imag]) if x.dtype.kind == "c" else x for x in pair]
        bits = [np.where(x != x, np.zeros_like(x), x).view(f"u{x.itemsize}") for x in pair]
        np.testing.assert_array_equal(*(x != x for x in pair), str(context))
        np.testing.assert_array_equal(*bits, str(context))


def assert_close(results, expected, context, cancels=False):
    """Within a few roundings. The 16-bit floats are computed in float32, and round only once."""
    for result, wanted in _pairs(results, expected, context):
        if wanted.dtype.kind == "c":
            pair = ([np.stack([x.real, x.imag])] for x in (result, wanted))
            assert_close(*pair, context, cancels)
            continue
        if not is_float(wanted):
            np.testing.assert_array_equal(result, wanted, str(context))
            continue
        limits = ml_dtypes.finfo(wanted.dtype)
        relative = float(limits.eps) * (1 if wanted.dtype in HALVES else 16 if cancels else 4)
        absolute = float(limits.smallest_normal)
        result, wanted = result.astype(np.float64), wanted.astype(np.float64)
        if cancels:
            absolute = relative * np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
        np.testing.assert_allclose(result, wanted, relative, absolute, err_msg=str(context))
