"""The processor that kernels are built for."""

import functools
import os
from dataclasses import dataclass

from sporule_runtime import system
from sporule_runtime.dtypes import DType


@dataclass(frozen=True)
class Target:
    """An instruction set, as LLVM names it."""

    triple: str
    cpu: str
    features: frozenset[str]
    # One core's second-level cache. It steers blocking, and never a result.
    cache_bytes: int = 512 * 1024

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86")

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    @property
    def vector_bytes(self) -> int:
        return 64 if "avx512f" in self.features else 32 if "avx" in self.features else 16

    @property
    def vector_registers(self) -> int:
        return 16 if self.is_x86 and "avx512f" not in self.features else 32

    @property
    def multiplies_bfloat16(self) -> bool:
        """Whether it has an instruction that adds products of bfloat16 to float32 sums."""
        return ("bf16" if self.is_arm else "avx512bf16") in self.features

    def lanes(self, dtype: DType) -> int:
        return self.vector_bytes // dtype.itemsize

    def __str__(self) -> str:
        return " ".join([self.triple, self.cpu, *sorted(self.features)])


@functools.cache
def host_target() -> Target:
    """What Numba compiles for: this processor, unless its two variables name another."""
    import llvmlite.binding as llvm

    cpu = os.environ.get("NUMBA_CPU_NAME", llvm.get_host_cpu_name())
    detected = "" if cpu.lower() == "generic" else llvm.get_host_cpu_features().flatten()
    features = os.environ.get("NUMBA_CPU_FEATURES", detected).split(",")
    enabled = frozenset(feature[1:] for feature in features if feature.startswith("+"))
    cache_bytes = system.second_level_cache_bytes() or Target.cache_bytes
    return Target(llvm.get_process_triple(), cpu, enabled, cache_bytes)
