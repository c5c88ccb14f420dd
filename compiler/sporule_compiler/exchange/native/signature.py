"""What a caller must pass: the inputs' sizes and integers, checked by a prologue of their own."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sporule_compiler.codegen.assembler import Assembler
from sporule_compiler.codegen.backend import SizeWords
from sporule_compiler.codegen.prologue import Word, equal, maximum, scale
from sporule_compiler.ir.constraints import Constraint
from sporule_compiler.ir.dimensions import Atom, Dim, Shape, free_symbols
from sporule_compiler.ir.regions import bind
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.pipeline.segment import LARGEST_SIZE
from sporule_compiler.transforms.effects import ReadSize
from sporule_runtime.abi import MOST_BYTES
from sporule_runtime.memory import Array

MOST_AXES = 8
# A message has this on both sides of each register whose contents it shows. No C text holds it.
MARK = "\0"


class Check(NamedTuple):
    """A register that must not hold zero, and the message if it does."""

    register: int
    message: str


class Signature:
    """The prologue is given each input's sizes, and then the integers that are used as sizes."""

    def __init__(
        self,
        executable: Executable,
        input_names: Sequence[str],
        output_names: Sequence[str],
        axis_names: Mapping[str, Mapping[int, str]],
        captured: Sequence[Array],
    ) -> None:
        graph, count, self._axis_names = executable.graph, len(input_names), axis_names
        self.inputs = list(zip(input_names, (x.type for x in graph.inputs)))
        self.outputs = list(zip(output_names, (x.type for x in graph.results)))
        for name, type in (*self.inputs, *self.outputs):
            if len(type.shape) > MOST_AXES:
                raise ValueError(
                    f"For 'export', '{name}' has {len(type.shape)} axes, and a native object's "
                    f"inputs and outputs have at most {MOST_AXES}."
                )
        for position in graph.updates:
            if position < count:
                raise ValueError(
                    f"For 'export', the network writes to its input '{input_names[position]}', "
                    "which a native object may only read. Keep such state in a Parameter."
                )
        # The sizes that follow from tensors which the graph captured.
        self.fixed: dict[Atom, int] = {}
        bind((x.type for x in graph.inputs[count:]), (x.layout.shape for x in captured), self.fixed)
        self.integers = [position for position, _ in executable.integers if position < count]
        axes = sum(len(type.shape) for _, type in self.inputs)
        assembler = Assembler(axes + len(self.integers), 0, (), 1, executable.options.target)
        self.prologue, given = assembler.prologue, iter(assembler.prologue.given)
        self.checks: list[Check] = []
        shapes = [[next(given) for _ in type.shape] for _, type in self.inputs]
        words: dict[Atom, Word] = {}
        bind((type for _, type in self.inputs), shapes, words)
        # What the header and the messages call each symbol.
        self.labels: dict[Atom, str] = {}
        places = (
            self._named(x, [f"{x}.shape[{n}]" for n in range(len(type.shape))])
            for x, type in self.inputs
        )
        bind((type for _, type in self.inputs), places, self.labels)
        for position, types in executable.integers:
            if position >= count:
                assert position not in graph.updates, "only an argument's integer is read early"
                bind(types, ReadSize.shapes(captured[position - count].numpy().item()), self.fixed)
                continue
            name, integer = input_names[position], next(given)
            bind(types, [(maximum(integer, 0), 0), (maximum(-integer, 0), 0)], words)
            bind(types, [(f"max({name}, 0)", ""), (f"max(-{name}, 0)", "")], self.labels)
            is_usual = (integer >= -LARGEST_SIZE) & (integer <= LARGEST_SIZE)
            self._require(is_usual, f"'{name}' is {self._shown(integer)}, which is beyond 2^31.")
        self.symbols = list(words)
        self.registers = [self.prologue.register_of(word) for word in words.values()]
        self._size = SizeWords(assembler, words | self.fixed)
        # The register of each input's bytes.
        self.nbytes = [self._check_shape(n, shape) for n, shape in enumerate(shapes)]
        known = {*words, *self.fixed}
        for constraint in graph.constraints:
            if free_symbols(constraint.dim, known) <= known:
                self._require(self._size.holds(constraint), self._complaint(constraint))

    def _require(self, condition: Word, message: str) -> None:
        if condition != 1:
            self.checks.append(Check(self.prologue.register_of(condition), message))

    def _shown(self, word: Word) -> str:
        return f"{MARK}{self.prologue.register_of(word)}{MARK}"

    def _check_shape(self, position: int, sizes: Sequence[Word]) -> int:
        name, type = self.inputs[position]
        nbytes: Word = type.dtype.itemsize
        for axis, (dim, size) in enumerate(zip(type.shape, sizes)):
            found, wanted = f"Axis {axis} of '{name}' has size {self._shown(size)}", self._size(dim)
            self._require(equal(size, wanted), f"{found}, but must have {self._shown(wanted)}.")
            self._require((size >= 0) & (size <= LARGEST_SIZE), f"{found}, outside 0 to 2^31.")
            nbytes = scale(nbytes, size)
        self._require(nbytes < MOST_BYTES, f"'{name}' is larger than any memory.")
        return self.prologue.register_of(nbytes)

    def _subject(self, subject: Shape | Dim) -> str:
        if isinstance(subject, tuple):
            return f"({', '.join(map(self._subject, subject))})"
        return self._shown(self._size(subject))

    def _complaint(self, constraint: Constraint) -> str:
        if complaint := constraint.complaint:
            text = complaint.template.format(*map(self._subject, complaint.subjects))
            return constraint.origin.error_message(text)
        place = f" (at {constraint.origin.place})" if constraint.origin.file else ""
        return (
            f"The network was exported for sizes with {self._described(constraint.dim)} "
            f"{constraint.relation} 0, because of a slice or a test. "
            f"Here that is {self._subject(constraint.dim)}.{place}"
        )

    def _named(self, tensor: str, sizes: Sequence[str]) -> list[str]:
        """The user's names for a tensor's axes take the place of these."""
        names = self._axis_names.get(tensor, {})
        return [names.get(n, size) for n, size in enumerate(sizes)]

    def described_shape(self, tensor: str, shape: Shape) -> str:
        return ", ".join(self._named(tensor, list(map(self._described, shape))))

    def _described(self, dim: Dim) -> str:
        """A size in terms of the inputs."""
        return re.sub(r"\bs\d+\b", lambda found: self.labels.get(Atom(found[0]), "?"), str(dim))
