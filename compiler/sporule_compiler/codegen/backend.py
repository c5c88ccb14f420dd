"""What every back end knows of a graph's sizes and buffers while it adds the graph's kernels."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

from sporule_compiler.codegen.assembler import Address, Assembler
from sporule_compiler.codegen.prologue import (
    Word,
    divide,
    equal,
    maximum,
    minimum,
    product,
    scale,
    select,
)
from sporule_compiler.ir.constraints import Constraint
from sporule_compiler.ir.dimensions import Atom, Dim, Expression
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.primitives.indexing import CheckIndex
from sporule_compiler.schedule.nest import Buffer, Factor, Nest
from sporule_compiler.schedule.structure import Structure, separate
from sporule_compiler.schedule.work import work_of
from sporule_runtime import checking
from sporule_runtime.abi import MOST_BYTES
from sporule_runtime.dtypes import DType
from sporule_runtime.memory import Array, ArrayLayout
from sporule_runtime.program import Form
from sporule_runtime.timeline import Work

_FUNCTIONS: dict[str, Callable[[Word, Word], Word]] = {
    "floordiv": divide,
    "min": minimum,
    "max": maximum,
    "broadcast": lambda a, b: select(equal(a, 1), b, a),
}

# What a user's kernel is given of a tensor: its address, its sizes and its dtype.
Argument = tuple[Address, Sequence[Word], DType]


class Runnable(Protocol):
    def run(self, inputs: Sequence[Array]) -> list[Array]: ...


class SizeWords:
    """The word for each size of one graph, given those of its symbols."""

    def __init__(self, assembler: Assembler, symbols: Mapping[Atom, Word]) -> None:
        self.assembler, self._atoms = assembler, dict(symbols)
        self._known: dict[Expression, Word] = {}
        self._bytes: dict[TensorType, tuple[Word, Form]] = {}

    def __call__(self, dim: Dim) -> Word:
        if isinstance(dim, int):
            return dim
        word = self._known.get(dim)
        if word is None:
            terms = (product(map(self._atom, atoms)) * n for atoms, n in dim.terms.items())
            word = self._known[dim] = sum(terms, 0)
        return word

    def _atom(self, atom: Atom) -> Word:
        if atom not in self._atoms:
            if atom.function is not None:
                self._atoms[atom] = _FUNCTIONS[atom.function](*map(self, atom.arguments))
            else:
                assert atom.definition is not None, atom
                self._atoms[atom] = self(atom.definition)
        return self._atoms[atom]

    def holds(self, constraint: Constraint) -> Word:
        word = self(constraint.dim)
        if constraint.relation == ">=":
            return word >= 0
        return equal(word, 0) if constraint.relation == "==" else 1 - equal(word, 0)

    def require(self, constraint: Constraint) -> None:
        self.assembler.prologue.require(self.holds(constraint))

    def measure(self, type: TensorType) -> tuple[Word, Form]:
        """The bytes and the form of a tensor that has to be allocated."""
        if type not in self._bytes:
            prologue, shape = self.assembler.prologue, tuple(map(self, type.shape))
            nbytes: Word = type.dtype.itemsize
            for size in shape:
                nbytes = scale(nbytes, size)
            if nbytes == MOST_BYTES:
                raise ArrayLayout.of(shape, type.dtype).allocation_error()  # type: ignore[arg-type]
            prologue.require(nbytes < MOST_BYTES)
            self._bytes[type] = nbytes, Form(tuple(map(prologue.register_of, shape)), type.dtype)
        return self._bytes[type]

    def allocate(self, type: TensorType, subject: object = None, wanted: Word = 1) -> Address:
        nbytes, form = self.measure(type)
        self.assembler.temporary_forms[form] = None
        return self.assembler.allocate(nbytes * wanted, subject)


class Binding:
    """One schedule in a program. `places` has the addresses of its inputs and then its outputs."""

    def __init__(self, size: SizeWords, places: Sequence[Address]) -> None:
        self.size, self.assembler, self._places = size, size.assembler, places
        self._temporaries: dict[Buffer, Address] = {}
        self._elsewhere: Mapping[Buffer, Address] = {}
        self._separated: dict[Nest, tuple[Structure, list[Dim | Buffer]]] = {}

    def locate(self, buffer: Buffer) -> Address:
        if buffer.slot is not None:
            return self._places[buffer.slot]
        if buffer in self._elsewhere:
            return self._elsewhere[buffer]
        if buffer not in self._temporaries:
            self._temporaries[buffer] = self.size.allocate(buffer.type, buffer)
        return self._temporaries[buffer]

    def is_persistent(self, buffer: Buffer) -> bool:
        return (
            buffer.slot is not None and self._places[buffer.slot].slot in self.assembler.persistent
        )

    def reserve(self, buffer: Buffer, wanted: Word) -> None:
        """Give a temporary its memory only for the sizes at which it is `wanted`."""
        self._temporaries[buffer] = self.size.allocate(buffer.type, buffer, wanted)

    def moving(self, places: Mapping[Buffer, Address]) -> Binding:
        """This binding, but for some buffers that are elsewhere."""
        moved = copy.copy(self)
        moved._elsewhere = places
        return moved

    def is_moved(self, buffer: Buffer) -> bool:
        return buffer in self._elsewhere

    def start_of(self, factor: Factor) -> Address:
        skipped = self.size(factor.offset) * factor.buffer.type.dtype.itemsize
        return self.locate(factor.buffer).moved(skipped)

    def words(self, arguments: Sequence[Dim | Buffer]) -> list[Any]:
        return [
            x if type(x) is int else self.locate(x) if isinstance(x, Buffer) else self.size(x)
            for x in arguments
        ]

    def separate(self, nest: Nest, shuffles: bool = False) -> tuple[Structure, list[Dim | Buffer]]:
        """The nest's structure and arguments, which are worked out once for all its copies."""
        first, buffers = nest.original or (nest, {})
        if first not in self._separated:
            self._separated[first] = separate(first, self.error_code, shuffles)
        structure, arguments = self._separated[first]
        return structure, [buffers.get(x, x) if type(x) is Buffer else x for x in arguments]

    def extents(self, nest: Nest) -> list[tuple[Address, Word]]:
        """Where a nest's buffers are, and their sizes in bytes, if kernels are being checked."""
        buffers = nest.reads() + nest.writes() if checking.IS_ON else []
        return [(self.locate(x), self.size(x.nbytes)) for x in buffers]

    def error_code(self, value: Value) -> int:
        """Register an index check, and give the number that a kernel reports when it fails."""
        check = value.primitive
        assert isinstance(check, CheckIndex)

        def error(index: int, size: int) -> Exception:
            return check.error(value.origin.error_message(check.message(index, size)))

        return self.assembler.error_code(error, self.size(check.size))


def describer(
    nests: Sequence[Nest], launches: int = 1, kind: str = "chain"
) -> Callable[[Any], Work]:
    """A function that describes nests to a profiler. Their launches get equal shares."""
    return partial(work_of, nests, launches=launches, kind=kind)
