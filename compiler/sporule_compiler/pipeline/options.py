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


def default_options(device: Device | None = None) -> Options:
    return Options(host_target(), device)
