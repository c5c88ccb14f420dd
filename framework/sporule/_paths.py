"""The other module paths under which MindSpore programs import our names."""

import importlib
import sys
from types import ModuleType
from typing import Any

# Each home, and the paths that show its names. A path comes after its parent.
_PATHS = {
    "common": "common.api common.parameter common.seed common.tensor",
    "common.dtype": "dtype",
    "ops": """
        ops.composite ops.function ops.function.array_func ops.function.clip_func ops.function.grad
        ops.function.grad.grad_func ops.function.math_func ops.function.nn_func
        ops.function.random_func ops.functional ops.operations ops.operations.array_ops
        ops.operations.comm_ops ops.operations.image_ops ops.operations.linalg_ops
        ops.operations.math_ops ops.operations.nn_ops ops.operations.random_ops ops.primitive
        ops.C ops.F ops.P ops.auto_generate
    """,
    "_ops.internal.dynamic_shapes": "ops.operations._inner_ops",
    "_ops.internal.gradient_ops": "ops.operations._grad_ops",
    "nn": """
        nn.cell nn.dynamic_lr nn.grad nn.layer nn.layer.activation nn.layer.basic nn.layer.conv
        nn.layer.normalization nn.learning_rate_schedule nn.loss nn.loss.loss nn.metrics
        nn.metrics.metric nn.optim nn.optim.adam nn.optim.momentum nn.optim.optimizer
        nn.optim.rmsprop nn.optim.sgd nn.wrap nn.wrap.cell_wrapper nn.wrap.grad_reducer
        nn.wrap.loss_scale
    """,
    "train": """
        train.callback train.callback._callback train.callback._loss_monitor
        train.callback._time_monitor train.loss_scale_manager train.metrics train.model
        train.serialization train.summary train.summary.summary_record train.train_thor
        train.train_thor.dataset_helper
    """,
    "amp": "train.amp",
    "communication": "communication.management",
    "parallel": "parallel._auto_parallel_context parallel._utils",
    "context": "train.serialization.context",
    "dataset": "dataset.ds dataset.engine dataset.engine.datasets_vision",
    "dataset.config": "dataset.engine.config",
    "dataset.transforms": """
        dataset.transforms.c_transforms dataset.transforms.py_transforms
        dataset.transforms.transforms
    """,
    "dataset.vision": """
        dataset.transforms.vision dataset.vision.c_transforms dataset.vision.transforms
        dataset.vision.utils
    """,
    "dataset.audio": "dataset.audio.transforms dataset.audio.utils",
    "dataset.text": "dataset.text.transforms dataset.text.utils",
    "dataset._py_transforms": "dataset.vision.py_transforms",
    "profiler": "profiler.profiling",
    "utils": "utils.dlpack",
    "_private_names": "_c_expression _c_expression.amp _checkparam boost boost.grad_accumulation",
}
# These dtypes are found only when they are named, so that a star import hides no builtin.
_LIKE_BUILTINS = {"bool": "bool_", "int": "int32", "float": "float32"}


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


def _add_builtin_names(module: ModuleType) -> None:
    otherwise = vars(module)["__getattr__"]

    def find(name: str) -> Any:
        return getattr(module, _LIKE_BUILTINS[name]) if name in _LIKE_BUILTINS else otherwise(name)

    vars(module)["__getattr__"] = find


def install() -> None:
    for name in ("sporule", "sporule.common.dtype"):
        _add_builtin_names(sys.modules[name])
    for home, paths in _PATHS.items():
        module = importlib.import_module(f"sporule.{home}")
        for path in paths.split():
            name = f"sporule.{path}"
            parent, _, child = name.rpartition(".")
            sys.modules[name] = _Facade(name, module)
            # A function of the same name, such as `ops.grad`, keeps its place.
            vars(sys.modules[parent]).setdefault(child, sys.modules[name])
