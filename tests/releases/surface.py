"""Lists what is public in the Sporule that is imported. Paths leave out the leading `sporule.`.

| Line | Promise |
|---|---|
| `module nn` | It can be imported, and `import sporule` gives it as an attribute. |
| `import mindrecord` | It can be imported. |
| `shows nn.optim nn` | The first module has the names of the second. |
| `call nn.Dense (in_channels, ...)` | It takes these arguments. |
| `base nn.Dense nn.Cell` | It is a subclass, and has the members of the base too. |
| `same ops.GatherV2 ops.Gather` | The first class has the members of the second. |
| `value GRAPH_MODE 0` | It has this value. |
| `name Tensor.shape` | It exists. |
| `attributes nn.Dense(2,3) bias ...` | The object has these. |
| `setting context mode 1` | `set_context` and `get_context` know this key, with this default. |
| `variable SPORULE_GPU` | The source reads this environment variable. |
"""

import contextlib
import enum
import importlib
import inspect
import pkgutil
import re
import sys
from operator import attrgetter
from pathlib import Path

import sporule
from tests.releases.signatures import as_text, signature_of

# MindSpore has these too, though a module's `__all__` or an underscore would leave them out.
_ALSO_PUBLIC = {
    "": "__version__",
    "common": "_pynative_executor",
    "common.dtype": "complex_type float_type int_type number_type uint_type",
    "common.initializer": "_assignment _calculate_fan_in_and_fan_out",
    "nn": "_Loss",
    "ops": "Primitive",
    "parallel": """
        ParallelMode _get_device_num _get_enable_parallel_optimizer _get_global_rank
        _get_gradients_mean _get_mirror_mean _get_parallel_mode _get_parameter_broadcast
        _get_pipeline_stages auto_parallel_context
    """,
    "train": "ParallelMode _InternalCallbackParam",
}
# These look public, but MindSpore has none of them and the manual shows none.
_HELPERS = re.compile(
    r"""log\.logger | numpy\.Type | ops\.Primitive\.compute | dataset\.BatchInfo\.(batch|epoch)
    | nn\.\w+Pad\dd\.value | nn\.(GRU|LSTM)\w*\.mode | nn\.Conv2d.*\.output_padding
    | nn\.TrainOneStepCell.*\.(degree|hyper_map|is_distributed|mean)""",
    re.VERBOSE,
)
# The classes that programs derive from or test for. Each comes before its own base.
_BASES = """
    nn.Optimizer nn.LossBase nn.LearningRateSchedule nn.Cell ops.Primitive Tensor train.Callback
    train.Metric dataset.Dataset dataset.Sampler common.initializer.Initializer
"""
# Attributes that a constructor sets show only on an object.
_OBJECTS = """
    Parameter(1.0) nn.Dense(2,3) nn.Conv2d(2,3,1) nn.BatchNorm2d(2) nn.LayerNorm((2,))
    nn.GroupNorm(1,2) nn.Embedding(2,3) nn.Dropout(p=0.5) nn.LSTM(2,3) nn.MultiheadAttention(2,1)
    nn.Adam([Parameter(1.0)]) nn.Momentum([Parameter(1.0)],0.1,0.9)
    nn.TrainOneStepCell(nn.Dense(2,3),nn.SGD([Parameter(1.0)]))
"""
_NOT_OPERATORS = re.compile(r"__\w*(init|new|attr|state|reduce|copy|repr)\w*__")
SETTINGS = "context", "auto_parallel_context"


def module_at(path, package="sporule"):
    return importlib.import_module(f"{package}.{path}".rstrip("."))


def object_from(expression):
    return eval(expression, {name: getattr(sporule, name) for name in ("nn", "Parameter")})


def quoted_words():
    """Settings and variables are named by strings, wherever the source keeps them."""
    packages = map(importlib.import_module, ("sporule", "sporule_compiler", "sporule_runtime"))
    files = (file for x in packages for file in Path(x.__file__).parent.rglob("*.py"))
    return {word for file in files for word in re.findall(r'"(\w+)"', file.read_text("utf-8"))}


def _is_ours(member):
    return (getattr(member, "__module__", None) or "").startswith("sporule")


def _modules():
    """Each public module by its path. Those with a file come before those that show another's."""
    for found in pkgutil.walk_packages(sporule.__path__, "sporule."):
        if "._" not in found.name:
            importlib.import_module(found.name)
    rows = []
    for name, module in sys.modules.items():
        has_file = "__file__" in vars(module) and module.__name__ == name
        # A path with an underscore and no file is one of MindSpore's.
        if name.partition(".")[0] == "sporule" and not (has_file and "._" in name):
            rows.append((not has_file, name.partition(".")[2], module))
    return {path: module for _, path, module in sorted(rows)}


def _names_in(path, module):
    names = getattr(module, "__all__", None) or [
        name
        for name in dir(module)
        if not name.startswith("_")
        and not inspect.ismodule(member := getattr(module, name))
        and getattr(member, "__module__", None) not in ("typing", "collections.abc", "__future__")
    ]
    return sorted({*names, *_ALSO_PUBLIC.get(path, "").split()})


def _members_of(kind):
    if issubclass(kind, enum.Enum):
        return list(kind.__members__)
    if issubclass(kind, sporule.ops.Primitive) and kind is not sporule.ops.Primitive:
        # The rest are its attributes, which its constructor shows, and parts of its body.
        return ["__call__"]
    own = {name: x for base in kind.__mro__ if _is_ours(base) for name, x in vars(base).items()}
    return sorted(
        name
        for name, member in own.items()
        if not name.startswith("_")
        or (name.endswith("__") and callable(member) and not _NOT_OPERATORS.fullmatch(name))
    )


def _line(path, owner):
    name = path.rpartition(".")[2]
    member = getattr(owner, name)
    is_special = name.startswith("__") and name != "__call__"
    is_foreign = inspect.isclass(member) and (
        issubclass(member, enum.Enum | dict) or not _is_ours(member)
    )
    if callable(member) and not is_special and not is_foreign:
        return f"call {path} {signature_of(path, owner)}"
    is_constant = name.isupper() if inspect.isclass(owner) else not is_special
    if is_constant and "..." not in as_text(member):
        return f"value {path} {as_text(member)}"
    return f"name {path}"


def _class_lines(path, kind):
    names = [x for x in _members_of(kind) if not _HELPERS.fullmatch(f"{path}.{x}")]
    for home in _BASES.split():
        if (base := attrgetter(home)(sporule)) in kind.__mro__[1:]:
            yield f"base {path} {home}"
            # What it shares with the base is listed there.
            names = [
                x
                for x in names
                if x not in dir(base) or _line(f"{home}.{x}", kind) != _line(f"{home}.{x}", base)
            ]
            break
    yield from (_line(f"{path}.{x}", kind) for x in names)


def _module_lines():
    at_import = set(sys.modules)
    modules, homes = _modules(), {}
    # A class's members are listed once, under the name in `_BASES` if it has one.
    listed = {attrgetter(home)(sporule): home for home in _BASES.split()}
    for path, module in modules.items():
        if path:
            yield f"{'module' if f'sporule.{path}' in at_import else 'import'} {path}"
        if (home := homes.setdefault(tuple(dir(module)), path)) != path:
            yield f"shows {path} {home}"
            continue
        for name in _names_in(path, module):
            if _HELPERS.fullmatch(whole := f"{path}.{name}".lstrip(".")):
                continue
            yield _line(whole, module)
            if inspect.isclass(member := getattr(module, name)):
                if (first := listed.setdefault(member, whole)) == whole:
                    yield from _class_lines(whole, member)
                else:
                    yield f"same {whole} {first}"


def lines():
    """Call it in a fresh process, whose settings and imports are still those of the start."""
    yield from _module_lines()
    for expression in _OBJECTS.split():
        made = object_from(expression)
        names = sorted(set(dir(made)) - set(dir(type(made))))
        names = [x for x in names if x[0] != "_" and not _HELPERS.fullmatch(f"{expression}.{x}")]
        yield f"attributes {expression} {' '.join(names)}"
    words = sorted(quoted_words())
    for group in SETTINGS:
        for word in words:
            with contextlib.suppress(ValueError):
                default = getattr(sporule, f"get_{group}")(word)
                shown = "..." if word == "runtime_num_threads" else repr(default)
                yield f"setting {group} {word} {shown}"
    yield from (f"variable {word}" for word in words if word.startswith(("SPORULE_", "GLOG_")))
