"""Measures how many float32 multiply-adds one core can do in a second."""

import ctypes
import time
from dataclasses import dataclass

from sporule_compiler.codegen.code import Variable
from sporule_compiler.codegen.routines import Routine, address_of
from sporule_compiler.codegen.target import host_target
from sporule_runtime.dtypes import FLOAT32

CHAINS, TURNS = 12, 1 << 22


@dataclass(frozen=True)
class MultiplyAdds(Routine):
    parameters = ("memory",)

    def emit(self, code, memory):
        lanes = code.target.lanes(FLOAT32)
        factor, *starts = (code.load(memory, n * lanes, FLOAT32, lanes) for n in range(CHAINS + 1))
        chains = list(map(Variable, starts))
        with code.loop(0, TURNS):
            for chain in chains:
                chain.set(code.fma(factor, factor, chain.get()))
        for number, chain in enumerate(chains):
            code.store(memory, (number + 1) * lanes, chain.get())


def multiply_adds_per_second() -> float:
    function = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3)(
        address_of(MultiplyAdds(), host_target())
    )
    memory, result, times = (ctypes.c_float * 256)(), ctypes.c_int64(), []
    for _ in range(20):
        start = time.perf_counter()
        function(ctypes.byref(result), None, memory)
        times.append(time.perf_counter() - start)
    return CHAINS * TURNS * host_target().lanes(FLOAT32) / min(times)
