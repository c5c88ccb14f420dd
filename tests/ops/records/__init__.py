"""The format of an op's record. Each module here holds the records of one family of ops.

    record("Sub", np.subtract, [Sample([3, 5], [5]), Sample([4], 2)], NUMBERS, "sub .sub -")

A name is looked up in `sporule.ops`, or in `sporule` if it has a dot inside. A leading dot makes
it a method of Tensor, and a symbol is Python's operator. The subscripts are in `indexing`.
An op may have several records.

Nothing here imports Sporule, so a reference cannot lean on the code that it judges.
"""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import ml_dtypes
import numpy as np

import sporule.mint

bfloat16 = ml_dtypes.bfloat16

BOOL = (np.bool_,)
SIGNED = (np.int32, np.int8, np.int16, np.int64)
UNSIGNED = (np.uint8, np.uint16, np.uint32, np.uint64)
HALVES = (np.float16, bfloat16)
INTEGERS = SIGNED + UNSIGNED
FLOATS = (np.float32, np.float64, *HALVES)
NUMBERS = FLOATS + INTEGERS
ALL = NUMBERS + BOOL

RECORDS = []


@dataclass
class Draw:
    """A random tensor whose range or dtype is not the record's."""

    shape: list[int]
    domain: tuple[float, float] | None = None
    dtype: type | None = None


class Sample:
    """One call. Keywords go to the constructor of a class, and to the call of anything else.

    A list of ints is a random tensor of that shape, in the dtype under test, and a list of such
    lists is a list of tensors. A NumPy array is that very tensor. All else is passed as it is.
    """

    def __init__(self, *inputs, **attributes):
        self.inputs, self.attributes = inputs, attributes

    def __repr__(self):
        return f"Sample({self.inputs}, {self.attributes})"


class Bad(Sample):
    """A call that raises `error`, with each of `words` in its message."""

    def __init__(self, error, words, /, *inputs, **attributes):
        super().__init__(*inputs, **attributes)
        self.error, self.words = error, words.split()


@dataclass(eq=False)
class Record:
    name: str
    # Takes a sample's inputs and keywords, with floats in float64. A float64 result stands for
    # the dtype under test, or for float32 where that is no float. Any other is taken as it is.
    reference: Callable
    # Every test runs the first sample, so it should be the most telling. The dearest tests stop
    # after the second.
    samples: Sequence[Sample]
    # The first is used for every sample. A dtype that is not listed must be refused.
    dtypes: Sequence[type] = ALL
    # Names that take the same samples and give the same bits.
    spellings: str = ""
    bad: Sequence[Bad] = ()
    _: KW_ONLY
    # The range of random numbers. Integers are drawn from one four times as wide.
    domain: tuple[float, float] = (-3, 3)
    # `gives(dtype, *inputs)` is the dtype of each result, where the rule above does not hold.
    gives: Callable | None = None
    # Terms cancel, so an error is measured against the largest result and not against its own.
    cancels: bool = False
    # The dtypes in which the reference holds at the edges: NaN, infinities, the largest integers.
    edges: Sequence[type] = ALL
    # Whether the gradient is the slope of the reference.
    differentiable: bool = True
    # The result is also written to the first input.
    writes: bool = False
    # The inputs that an optimizer's op updates. The reference gives them after the op's results.
    states: Sequence[int] = ()


def record(*fields, **options):
    RECORDS.append(Record(*fields, **options))


def real(function):
    """`function` in float64, where NumPy would pick a float as narrow as the integers."""
    return lambda *inputs: function(*(np.asarray(x, np.float64) for x in inputs))


def positions(shape, size, low=0):
    """Random indices below `size`, which repeat."""
    return np.random.default_rng(size).integers(low, size, shape, np.int32)


def positive(shape):
    return Draw(shape, (0.5, 2))


def parts(real, imaginary):
    return np.asarray(real) + 1j * np.asarray(imaginary)


# For ops whose terms cancel, and whose reference says nothing about NaN and infinity.
ROUGH = {"cancels": True, "edges": ()}
# For ops of one tensor, and of two operands, that work element by element.
UNARY = [Sample([13, 67]), Sample([]), Sample([0, 3]), Sample([2, 1, 3]), Sample([257, 515])]
BINARY = [
    Sample([13, 67], [13, 67]),
    Sample([3, 1, 5], [4, 1]),
    Sample([], []),
    Sample([0, 3], [3]),
    Sample([19], 3),
    Sample(2, [19]),
    Sample([257, 515], [257, 515]),
]
BAD_UNARY = [Bad(TypeError, "Tensor str", "text")]
BAD_BINARY = [
    Bad(ValueError, "(2, 3) (4,) broadcast", [2, 3], [4]),
    Bad(TypeError, "Tensor number None", [2], None),
]

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")
