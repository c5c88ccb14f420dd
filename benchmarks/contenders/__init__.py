"""Who races. The module `with_<package>` is imported only in that contender's own process.

Each such module has `variants(workload, mode, threads)`, which yields a name and a `Runner` for
each reasonable way to run the workload, the likeliest first. The fastest one races.
"""

from typing import NamedTuple, Protocol

from benchmarks.workloads import Array


class Runner(Protocol):
    def run(self, steps: int) -> float:
        """Take `steps` steps, wait until all their work is done, and return the last loss."""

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
    "graph": Contender("Sporule GRAPH_MODE", "sporule", "graph"),
    "pynative": Contender("Sporule PYNATIVE_MODE", "sporule", "pynative"),
    "torch": Contender("PyTorch eager", "torch", "eager"),
    "torch-compile": Contender("torch.compile", "torch", "compile"),
    "jax": Contender("JAX jit", "jax", "jit"),
}
