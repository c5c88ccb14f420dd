"""`import mindspore`, and the paths under which its programs import names."""

import csv
import importlib.metadata
import importlib.util
import operator
import pkgutil
from pathlib import Path

import pytest

import mindspore
import sporule
from tests.fresh_process import run_code

SURVEY = Path(__file__).parents[3] / "shared/mindspore"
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
    ("ops.operations._inner_ops", "GpuConvertToDynamicShape", "_ops.internal.dynamic_shapes."),
    ("ops.operations.nn_ops", "Conv2D", "ops."),
]


def test_only_the_version_is_mindspores():
    assert mindspore.__version__ == importlib.metadata.version("mindspore") == "2.10.0"
    assert sporule.__version__ == importlib.metadata.version("sporule")
    assert "mindspore" not in [x.name for x in importlib.metadata.distributions()]
    assert importlib.util.find_spec("mindspore").name == "mindspore"


def test_the_alias_has_the_packages_own_objects():
    names = [name for name in vars(sporule) if not name.startswith("__")]
    assert [x for x in names if getattr(mindspore, x) is not getattr(sporule, x)] == []
    assert mindspore.mint is sporule.mint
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


@pytest.mark.parametrize(
    "path",
    ["context", "common.dtype", "common.initializer", "dataset.audio", "ops.operations._grad_ops"],
)
def test_a_missing_attribute_says_whose_it_is(path):
    with pytest.raises(AttributeError, match=f"Sporule.*no 'mindspore.{path}.unheard'"):
        _ = importlib.import_module(f"mindspore.{path}").unheard


def surveyed(table):
    """The rows of a table of what programs use. A checkout without the survey has none."""
    if not SURVEY.is_dir():
        return []
    lines = (SURVEY / f"{table}.tsv").read_text().splitlines()
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


LEFT_OUT = {
    "nn.GetNextSingleOp": "device queues",
    "ops.ApplyRotaryPosEmb": "rotary_position_embedding",
    "ops.FusedAdaFactorWithGlobalNorm": "another optimizer",
    "ops.GetNext": "device queues",
    "train.build_searched_strategy": "divided between ranks",
    "train.load_distributed_checkpoint": "divided between ranks",
}


@pytest.mark.parametrize(("path", "advice"), LEFT_OUT.items())
def test_a_name_that_is_left_out_says_why(path, advice):
    with pytest.raises(AttributeError, match=f"no 'mindspore.{path}'.*{advice}"):
        operator.attrgetter(path)(mindspore)
    assert f"`{path}`" in (Path(__file__).parents[2] / "docs/differences.md").read_text("utf-8")


def test_the_names_that_todays_models_use_resolve():
    names = {row["name"] for row in surveyed("api_next") if row["group"] == "models"}
    for name in names - LEFT_OUT.keys():
        operator.attrgetter(name.removeprefix("mindspore."))(mindspore)


def test_the_names_that_programs_use_most_resolve():
    paths = set()
    for row in surveyed("api"):
        if row["tier"] in ("1", "2"):
            own = f"mindspore.{row['name'].removeprefix('mindspore.')}"
            paths.update((row["imported_as"] or own).split())
    for path in paths:
        pkgutil.resolve_name(path)
    for row in surveyed("import_paths"):
        if any(path.startswith(f"{row['module']}.") for path in paths):
            importlib.import_module(row["module"])
    # The survey writes "**" for keys that it could not read.
    for key in {row["key"] for row in surveyed("context_options")} - {"**"}:
        mindspore.get_context(key)
