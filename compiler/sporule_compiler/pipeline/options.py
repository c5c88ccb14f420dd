"""The options that a graph is compiled with."""

from typing import NamedTuple

from sporule_compiler.codegen.target import Target, host_target
from sporule_runtime.cuda.device import Device


class Options(NamedTuple):
    target: Target
    # The GPU to run on, or None for the CPU.
    device: Device | None = None
    use_winograd: bool = True
    stop_at_nan: bool = False
    # Of "matmul" and "convolution", those whose float32 factors a GPU may round to TF32.
    tf32: frozenset[str] = frozenset()


def default_options(device: Device | None = None) -> Options:
    return Options(host_target(), device)
