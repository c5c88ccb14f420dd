"""The base class of CUDA kernels, and how one finds its arguments."""

from __future__ import annotations

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sporule_compiler.codegen.code import Register
from sporule_compiler.codegen.cuda.code import DeviceCode
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.codegen.prologue import Word
from sporule_runtime.abi import SERIAL, Frame, Launched
from sporule_runtime.dtypes import INT64


class _Deferred(Register):
    """A word that is read from memory wherever it is used, so it holds no register meanwhile."""

    def __init__(self, code: DeviceCode, read: Callable[[], Register]) -> None:
        self.code, self.dtype, self.width, self._read = code, INT64, 1, read

    @property
    def llvm(self) -> Any:
        return self._read().llvm


class DeviceWords(Words):
    """A lone kernel is given the status for a frame, and whole addresses as offsets from `ZERO`."""

    def __init__(
        self, words: Iterable[Register], frame: Register, status: Register, defers: bool
    ) -> None:
        super().__init__(words, frame)
        self._status, self._defers = status, defers

    def address(self) -> Register:
        code, slot, offset = self.frame.code, self.take(), self.take()
        assert isinstance(code, DeviceCode)

        def read() -> Register:
            return code.load(self.frame, slot) + offset

        return _Deferred(code, read) if self._defers else read()

    def report(self, error: Register, index: Register) -> None:
        code = self.frame.code
        with code.when(code.replace(self._status, Frame.ERROR, 0, error)):
            code.store(self._status, Frame.BAD_INDEX, index)
            code.store(self._status, SERIAL, code.load(self.frame, SERIAL))


class DeviceKernel(ABC):
    """Runs in blocks of `THREADS`. Subclasses are frozen dataclasses: the repr is the key."""

    # Whether its sums fill the registers. It is then held to a number that lets two blocks share
    # a multiprocessor, and reads its words only where it needs them.
    is_large = False

    @property
    def shared_bytes(self) -> int:
        return 0

    @abstractmethod
    def emit(self, code: DeviceCode, words: Words) -> None:
        """Emit one thread's work."""


class KernelLaunch(NamedTuple):
    kernel: DeviceKernel
    blocks: Word
    # Words, and addresses of two words each.
    arguments: Sequence[Any]


@dataclass(frozen=True)
class Entry:
    """A kernel as it is compiled, with the count of its own words.

    A CUDA graph freezes a launch's arguments and its grid. So one that serves all sizes has kernels
    which read their words from the program's table, and take as many blocks as that says in turn.
    """

    kernel: DeviceKernel
    words: int
    reads_table: bool = False

    @property
    def parameters(self) -> int:
        return len(Launched) + (1 if self.reads_table else self.words)

    def open(self, code: DeviceCode, arguments: Sequence[Register]) -> tuple[Register, DeviceWords]:
        """Whether to run, and the words. Once a failure has been noted, kernels do nothing."""
        status, frame, *given = arguments
        words: Iterable[Register] = given
        if self.reads_table:
            reads = (
                functools.partial(code.load, given[0], n) for n in itertools.count(len(Launched))
            )
            words = (_Deferred(code, read) if self.kernel.is_large else read() for read in reads)
        runs = code.load(status, Frame.ERROR).equals(0)
        return runs, DeviceWords(words, frame, status, self.kernel.is_large)

    def emit(self, code: DeviceCode, arguments: Sequence[Register]) -> None:
        runs, words = self.open(code, arguments)
        with code.when(runs):
            if not self.reads_table:
                self.kernel.emit(code, words)
                return
            blocks = code.load(arguments[-1], Launched.STATUS)
            with code.loop(code.block_index, blocks, code.block_count) as code.block_index:
                self.kernel.emit(code, words)
                if self.kernel.shared_bytes:
                    code.barrier()
