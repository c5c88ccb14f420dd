"""The other module paths under which MindSpore programs import our names."""

import importlib
import sys
from types import ModuleType
from typing import Any

# Each home, and the paths that show its names. A path comes after its parent.
_PATHS = {
    "common": ["common.api", "common.parameter", "common.seed", "common.tensor"],
    "ops": [
        "ops.composite",
        "ops.function",
        "ops.function.array_func",
        "ops.function.grad",
        "ops.function.grad.grad_func",
        "ops.function.math_func",
        "ops.function.nn_func",
        "ops.function.random_func",
        "ops.functional",
        "ops.operations",
        "ops.operations.array_ops",
        "ops.operations.math_ops",
        "ops.operations.nn_ops",
        "ops.operations.random_ops",
        "ops.primitive",
        "ops.C",
        "ops.F",
        "ops.P",
    ],
    "ops._inner": ["ops.operations._inner_ops"],
    "nn": [
        "nn.cell",
        "nn.grad",
        "nn.layer",
        "nn.layer.activation",
        "nn.layer.conv",
        "nn.loss",
        "nn.loss.loss",
        "nn.optim",
        "nn.optim.adam",
        "nn.optim.momentum",
        "nn.optim.optimizer",
        "nn.optim.sgd",
        "nn.wrap",
        "nn.wrap.cell_wrapper",
    ],
    "profiler": ["profiler.profiling"],
    "common.dtype": ["dtype"],
}


class _Facade(ModuleType):
    def __init__(self, name: str, home: ModuleType) -> None:
        super().__init__(name, home.__doc__)
        self.__path__ = []
        self._home = home

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        return getattr(self._home, name)

    def __dir__(self) -> list[str]:
        return dir(self._home)


def install() -> None:
    for home, paths in _PATHS.items():
        module = importlib.import_module(f"sporule.{home}")
        for path in paths:
            name = f"sporule.{path}"
            parent, _, child = name.rpartition(".")
            sys.modules[name] = _Facade(name, module)
            # A function of the same name, such as `ops.grad`, keeps its place.
            vars(sys.modules[parent]).setdefault(child, sys.modules[name])
