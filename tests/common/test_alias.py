"""`import mindspore`, and the paths under which its programs import names."""

import importlib
import operator

import pytest

import mindspore
import sporule
from tests.fresh_process import run_code

# A module path, a name in it, and where Sporule keeps that name.
PATHS = [
    ("common", "Tensor", ""),
    ("common.api", "ms_function", ""),
    ("common.dtype", "float32", ""),
    ("common.initializer", "initializer", "common.initializer."),
    ("common.parameter", "ParameterTuple", ""),
    ("common.seed", "set_seed", ""),
    ("common.tensor", "Tensor", ""),
    ("context", "set_context", ""),
    ("dtype", "int32", ""),
    ("nn.cell", "Cell", "nn."),
    ("nn.layer.activation", "get_activation", "nn."),
    ("nn.layer.conv", "Conv2d", "nn."),
    ("nn.loss.loss", "LossBase", "nn."),
    ("nn.optim", "Adam", "nn."),
    ("nn.optim.momentum", "Momentum", "nn."),
    ("nn.optim.optimizer", "Optimizer", "nn."),
    ("nn.wrap.cell_wrapper", "TrainOneStepCell", "nn."),
    ("ops.function.math_func", "matmul", "ops."),
    ("ops.functional", "reshape", "ops."),
    ("ops.operations", "ReduceSum", "ops."),
    ("ops.operations._inner_ops", "GpuConvertToDynamicShape", "ops._inner."),
    ("ops.operations.nn_ops", "Conv2D", "ops."),
]


def test_the_alias_is_the_package_itself():
    assert mindspore is sporule
    assert importlib.import_module("mindspore.nn") is mindspore.nn is sporule.nn


@pytest.mark.parametrize(("path", "name", "home"), PATHS)
def test_paths(path, name, home):
    module = importlib.import_module(f"mindspore.{path}")
    assert module is importlib.import_module(f"sporule.{path}")
    assert module.__name__ == f"sporule.{path}"
    assert getattr(module, name) is operator.attrgetter(home + name)(sporule)
    assert name in dir(module)


def test_a_star_import_through_a_path():
    names = {}
    exec("from mindspore.ops.operations import *", names)
    assert names["MatMul"] is sporule.ops.MatMul


def test_importing_a_path_first_changes_no_name():
    run_code("""
        import mindspore.common.tensor
        import mindspore.dtype
        import mindspore.nn.optim.adam
        import sporule

        assert mindspore is sporule
        assert mindspore.nn.optim.adam.Adam is sporule.nn.Adam
        assert mindspore.common.tensor is sporule.tensor
        assert mindspore.dtype is sporule.common.dtype
    """)


@pytest.mark.parametrize("path", ["mindspore.unheard", "mindspore.nn.layer.unheard"])
def test_a_missing_module_says_so(path):
    with pytest.raises(ModuleNotFoundError, match=f"Sporule.*no module '{path}'") as caught:
        importlib.import_module(path)
    assert caught.value.name == path


def test_a_missing_name_is_an_import_error():
    with pytest.raises(ImportError, match="Unheard"):
        from mindspore.nn.layer import Unheard  # noqa: F401
