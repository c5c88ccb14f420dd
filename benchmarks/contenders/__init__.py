"""Who races. The module `with_<package>` is imported only in that contender's own process.

Each such module has `variants(workload, mode, threads, device)`, which yields a name and a `Runner`
for each reasonable way to run the workload, the likeliest first. The fastest one races.
"""

from typing import NamedTuple, Protocol

from benchmarks.workloads import Array


class Runner(Protocol):
    def run(self, steps: int) -> Array:
        """Take `steps` steps, wait until all their work is done, and return the last result."""

    def weights(self) -> list[Array]:
        """Copies of the current weights, in the workload's order and layout."""


class Contender(NamedTuple):
    name: str
    package: str
    mode: str

    @property
    def is_peer(self) -> bool:
        return self.package != "sporule"


CONTENDERS = {
    "graph": Contender("GRAPH_MODE", "sporule", "graph"),
    "pynative": Contender("PYNATIVE_MODE", "sporule", "pynative"),
    "torch": Contender("PyTorch", "torch", "eager"),
    "torch-compile": Contender("torch.compile", "torch", "compile"),
    "jax": Contender("JAX", "jax", "jit"),
    "onnxruntime": Contender("ONNX Runtime", "onnxruntime", "inference"),
    "openvino": Contender("OpenVINO", "openvino", "inference"),
}
