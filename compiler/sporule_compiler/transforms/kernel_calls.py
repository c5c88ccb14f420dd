"""The call of a kernel that a user wrote for Numba. A program launches it like one of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sporule_compiler.ir.regions import Driver, Runner


class KernelCall(Driver):
    """Its operands are the kernel's inputs, and then empty tensors whose shapes carry sizes.

    There is one of those for each result, and a last one for a GPU's grid and block.
    """

    def __init__(self, on_cpu: Any, on_gpu: Any, inputs: int, dtypes: Sequence[Any]) -> None:
        self.on_cpu, self.on_gpu, self.inputs, self.dtypes = on_cpu, on_gpu, inputs, dtypes
        self.name: str = (on_cpu or on_gpu).py_func.__name__

    def cpu_kernel(self) -> Any:
        if self.on_cpu is None:
            raise RuntimeError(
                f"For 'Custom', '{self.name}' is a CUDA kernel, and this runs on the CPU. Give "
                "{'CPU': ..., 'GPU': ...}, or choose a GPU. SPORULE_GPU=simulate needs no card."
            )
        return self.on_cpu

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        """This is for `vmap`, and for a GPU with no kernel of its own. Tensors visit the host."""
        if self.on_cpu is None:
            raise NotImplementedError(
                f"For 'vmap', the op of the CUDA kernel '{self.name}' needs an @njit function too."
            )
        shapes = (runner.shape(carrier)[:-1] for carrier in tensors[self.inputs :])
        results = list(map(runner.empty, shapes, self.dtypes))
        outputs = list(map(runner.read, results))
        for output in outputs:
            output.fill(0)
        self.on_cpu(*map(runner.read, tensors[: self.inputs]), *outputs)
        return results

    def gradient(self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]) -> Driver:
        raise NotImplementedError(f"The kernel '{self.name}' has no gradient. Give it a 'bprop'.")
