"""The four C functions of an exported network."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.exchange.native import libc
from sporule_compiler.exchange.native.handle import Copy, Handle, HandleLayout
from sporule_compiler.exchange.native.libc import as_int, call, give, print_to
from sporule_compiler.exchange.native.module import Module, address, symbol_of
from sporule_compiler.exchange.native.processors import feature_tests
from sporule_compiler.exchange.native.running import Run
from sporule_compiler.exchange.native.signature import Signature
from sporule_compiler.exchange.native.threads import pool_bytes, start_pool, stop_pool
from sporule_compiler.exchange.native.weights import Head, Weights, mixed
from sporule_runtime.abi import Pool
from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.dtypes import INT64, UINT64
from sporule_runtime.pool import MOST_THREADS
from sporule_runtime.program import FIRST_TENSOR_SLOT, Program


class Interface:
    def __init__(
        self,
        module: Module,
        name: str,
        signature: Signature,
        programs: Sequence[Program],
        weights: Weights,
    ) -> None:
        self.module, self.name, self.signature = module, name, signature
        self.programs, self.weights = programs, weights
        self.layout = HandleLayout(signature, programs, weights)
        self._open_error = module.thread_local(libc.MESSAGE_BYTES)

    def emit(self) -> None:
        function = self.module.function
        with (
            function(f"{self.name}_close", 1, True) as (code, (handle,)),
            code.when(handle.differs(0)),
        ):
            self._close(code, handle)
        close = symbol_of(code)
        with function(f"{self.name}_open", 2, True) as (code, (path, threads)):
            _Open(self, code, close).emit(path, as_int(threads))
        with function(f"{self.name}_run", 3, True) as (code, (handle, inputs, outputs)):
            with code.when(handle.equals(0)):
                give(code, 1)
            Run(self.module, self.signature, self.programs, self.layout, handle).emit(
                inputs, outputs
            )
        with function(f"{self.name}_error", 1, True) as (code, (handle,)):
            own = handle + self.layout.message
            give(code, code.select(handle.equals(0), self.open_error(code), own))

    def open_error(self, code: Code) -> Register:
        return address(code, self._open_error)

    def _close(self, code: Code, handle: Register) -> None:
        """It also serves a handle that `open` has only partly filled."""
        pool, mapping = code.load(handle, Handle.POOL), code.load(handle, Handle.MAPPING)
        # A forked child has none of the threads, and joining one would crash.
        with code.when(code.load(handle, Handle.PROCESS).equals(libc.process_id(code))):
            stop_pool(self.module, code, pool)
        with code.when(mapping.differs(0)):
            call(code, "munmap", mapping, self.weights.nbytes)
        with code.loop(0, self.layout.copy_count) as copy:
            words = handle + self.layout.copies
            call(code, "free", code.load(words, copy * len(Copy) + Copy.ADDRESS))
        for word in (Handle.ZEROS, Handle.POOL, Handle.ARENA, Handle.OUTPUTS, Handle.OTHER_OUTPUTS):
            call(code, "free", code.load(handle, word))
        call(code, "free", handle)


class _Open:
    def __init__(self, interface: Interface, code: Code, close: Any) -> None:
        self.interface, self.code, self._close = interface, code, close
        self.module, self.weights, self.layout = (
            interface.module,
            interface.weights,
            interface.layout,
        )
        # What a failure has to release, once it exists.
        self._handle: Register | None = None
        self._file: Register | None = None

    @contextlib.contextmanager
    def _failing(self, condition: Register) -> Iterator[Register]:
        """Yield the buffer for the message."""
        code = self.code
        with code.when(condition):
            yield self.interface.open_error(code)
            if self._file is not None:
                call(code, "close", self._file)
            if self._handle is not None:
                code.builder.call(self._close, [self._handle.llvm])
            give(code, 0)

    def _fail_if(self, condition: Register, template: str, *values: Register) -> None:
        with self._failing(condition) as buffer:
            print_to(self.module, buffer, template, *values)

    def _fail_to_read_if(self, condition: Register, path: Register) -> None:
        with self._failing(condition) as buffer:
            print_to(self.module, buffer, "Cannot read %s: %s.", path, libc.system_error(self.code))

    def _allocated(self, memory: Register) -> Register:
        self._fail_if(memory.equals(0), "There is not enough memory to open the network.")
        return memory

    def emit(self, path: Register, threads: Register) -> None:
        code, layout = self.code, self.layout
        for feature, has_it in feature_tests(code, self.module.target):
            self._fail_if(
                ~has_it, f"This processor lacks {feature}, which the network was built for."
            )
        self._fail_if(path.equals(0), "The path of the weights is NULL.")
        is_bad = (threads < 0) | (threads > MOST_THREADS)
        self._fail_if(is_bad, f"The threads must number 0 to {MOST_THREADS}, not %lld.", threads)
        cores = code.lesser(libc.usable_cores(code), MOST_THREADS)
        threads = code.select(threads.equals(0), cores, threads)
        self._handle = handle = self._allocated(call(code, "calloc", layout.nbytes, 1))
        mapping = self._map(handle, path)
        zeros = self._allocated(call(code, "calloc", self.weights.zero_bytes + ALIGNMENT, 1))
        code.store(handle, Handle.ZEROS, zeros)
        self._point_to_weights(handle + layout.frame, mapping, zeros + (ALIGNMENT - 1) & -ALIGNMENT)
        for program, start in zip(self.interface.programs, layout.images):
            self._load(program, handle + start)
        registers = self.interface.signature.prologue.registers
        self._copy(handle + layout.registers, registers)
        pool = self._allocated(libc.allocate(code, pool_bytes(threads)))
        call(code, "memset", pool, 0, pool_bytes(threads))
        code.store(handle, Handle.POOL, pool)
        code.store(handle, Handle.PROCESS, libc.process_id(code))
        start_pool(self.module, code, pool, threads)
        started = code.load(pool, Pool.THREADS)
        self._fail_if(started < threads, "Only %lld of %lld threads would start.", started, threads)
        code.store(self.interface.open_error(code), 0, 0)
        give(code, handle)

    def _map(self, handle: Register, path: Register) -> Register:
        code, weights = self.code, self.weights
        file = as_int(call(code, "open", path, libc.OPEN_TO_READ))
        self._fail_to_read_if(file < 0, path)
        self._file, head = file, code.stack_words(code.constant(len(weights.head)))
        call(code, "memset", head, 0, ALIGNMENT)
        self._fail_to_read_if(call(code, "pread", file, head, ALIGNMENT, 0) < 0, path)
        wrong = [code.load(head, n).differs(word) for n, word in enumerate(weights.head)]
        self._fail_if(wrong[Head.MAGIC], "%s is not a file of exported weights.", path)
        self._fail_if(
            functools.reduce(operator.or_, wrong),
            f"%s is damaged, or is not the file that was exported with {self.interface.name}.o.",
            path,
        )
        nbytes = call(code, "lseek", file, 0, libc.SEEK_END)
        template = f"%s is damaged: it has %lld bytes, and should have {weights.nbytes}."
        self._fail_if(nbytes.differs(weights.nbytes), template, path, nbytes)
        flags = libc.MAP_PRIVATE | libc.MAP_POPULATE
        mapping = call(code, "mmap", 0, nbytes, libc.PROT_READ, flags, file, 0)
        self._fail_to_read_if(mapping.equals(-1), path)
        code.store(handle, Handle.MAPPING, mapping)
        call(code, "close", file)
        self._file, checksum = None, Variable(code.constant(0, UINT64))
        with code.loop(len(weights.head), weights.nbytes // 8) as place:
            checksum.set(
                checksum.get() + mixed(code.load(mapping, place, UINT64), place.to(UINT64))
            )
        is_damaged = checksum.get().to(INT64).differs(weights.checksum)
        self._fail_if(is_damaged, "%s is damaged: its checksum is wrong.", path)
        if weights.has_stored_state:
            # A page becomes this handle's own when it is first written. The file never changes.
            status = call(code, "mprotect", mapping, nbytes, libc.PROT_READ | libc.PROT_WRITE)
            self._fail_to_read_if(as_int(status).differs(0), path)
        return mapping

    def _point_to_weights(self, frame: Register, mapping: Register, zeros: Register) -> None:
        code, first = self.code, FIRST_TENSOR_SLOT + len(self.interface.signature.inputs)
        places = self.module.words(code, self.weights.places)
        with code.loop(0, len(self.weights.places)) as number:
            base = code.select(code.load(places, number * 2).differs(0), zeros, mapping)
            code.store(frame, number + first, base + code.load(places, number * 2 + 1))

    def _copy(self, target: Register, words: Any) -> None:
        call(self.code, "memmove", target, self.module.words(self.code, words), 8 * len(words))

    def _load(self, program: Program, table: Register) -> None:
        code, routines = self.code, program.referents[0].routines
        self._copy(table, program.image)
        numbers = {routine: n for n, routine in enumerate(dict.fromkeys(routines.values()))}
        functions = self.module.addresses(code, list(map(self.module.routine, numbers)))
        pairs = self.module.words(code, [(place, numbers[x]) for place, x in routines.items()])
        with code.loop(0, 2 * len(routines), 2) as pair:
            function = code.load(functions, code.load(pairs, pair + 1))
            code.store(table, code.load(pairs, pair), function)
