"""What a callable really takes, as text, and whether one signature takes every call of another."""

import ast
import enum
import inspect
import typing
from inspect import Parameter, Signature
from operator import attrgetter

import sporule

_STARS = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
_BY_PLACE = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD
_BY_NAME = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY

# What hands its starred arguments on: to whom, and after how many of that one's parameters.
_FORWARDED = {
    **dict.fromkeys(("Tensor.amax", "ops.amax", "ops.reduce_max"), ("ops.reduce_sum", 1)),
    **dict.fromkeys(("Tensor.amin", "ops.amin", "ops.reduce_min"), ("ops.reduce_sum", 1)),
    "nn.BatchNorm3d": ("nn.BatchNorm2d", 0),
    "nn.RNN": ("nn.GRU", 0),
    "nn.TransformerDecoder.construct": ("nn.TransformerDecoderLayer.construct", 3),
    "nn.TransformerEncoder.construct": ("nn.TransformerEncoderLayer.construct", 2),
    "numpy.bitwise_not": ("ops.invert", 0),
    "numpy.radians": ("ops.deg2rad", 0),
    "numpy.fix": ("ops.trunc", 0),
    "numpy.mod": ("ops.remainder", 0),
    "numpy.power": ("ops.pow", 0),
    "numpy.rint": ("ops.round", 0),
    "ops.bounding_box_decode": ("ops.BoundingBoxDecode", 0),
    "ops.bounding_box_encode": ("ops.BoundingBoxEncode", 0),
    "ops.index_add": ("ops.IndexAdd", 1),
    "ops.strided_slice": ("ops.StridedSlice", 0),
}
# What may take any keyword and read none. Only MindSpore's own keywords are public there.
_UNREAD = {
    "Profiler.analyse": "offline_path pretty step_list mode",
    "SummaryCollector": """
        num_process collect_specified_data keep_default_action custom_lineage_data
        collect_tensor_freq max_file_size export_options
    """,
    "SummaryRecord": "num_process network max_file_size raise_exception export_options",
    "set_algo_parameters": """
        fully_use_devices elementwise_op_strategy_follow enable_algo_approxi algo_approxi_epsilon
        tensor_slice_align_enable tensor_slice_align_size
    """,
}


def as_text(value):
    """An expression that is the same in every process. `...` stands for any other object."""
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if type(value) in (tuple, list):
        items = ", ".join(map(as_text, value))
        return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
    if value is None or isinstance(value, bool | int | float | str | sporule.Type):
        return repr(value)
    return "..."


def _declared(member):
    return list(inspect.signature(member).parameters.values())


def _says_nothing(parameters):
    return tuple(x.kind for x in parameters) == _STARS


def _is_operator(member):
    return inspect.isclass(member) and issubclass(member, sporule.ops.Primitive)


def _attributes(operator):
    return [
        Parameter(
            name, Parameter.POSITIONAL_OR_KEYWORD, default=getattr(operator, name, Parameter.empty)
        )
        for name, annotation in typing.get_type_hints(operator).items()
        if not name.startswith("_") and typing.get_origin(annotation) is not typing.ClassVar
    ]


def _inputs(operator):
    parameters = _declared(operator.__call__)[1:]
    if _says_nothing(parameters) and hasattr(operator, "compute"):
        # A random op supplies its own key.
        return [x for x in _declared(operator.compute) if x.name not in ("self", "key")]
    return parameters


def _receiver(path, member):
    """As in `_FORWARDED`, which leaves out the in-place methods and NumPy's names for ops."""
    home, _, name = path.rpartition(".")
    method = inspect.unwrap(getattr(sporule.Tensor, name, None))
    if name.endswith("_") and method is inspect.unwrap(member):
        return f"Tensor.{name[:-1]}", 1
    if home == "numpy" and "inputs" in inspect.signature(member).parameters:
        return _FORWARDED.get(path, (f"ops.{name}", 0))
    return _FORWARDED.get(path)


def _parameters(path, member):
    """Ops bind their arguments themselves, so `inspect` may see only stars.

    Where ops come to keep their parameters elsewhere, every call of theirs is reported until
    `_attributes` and `_inputs` follow. One that `inspect` can read needs nothing here.
    """
    own = _declared(member)
    if _says_nothing(own) and _is_operator(member):
        return _attributes(member)
    if _says_nothing(own) and hasattr(member, "_operator"):
        return _inputs(type(member._operator))
    kinds = [x.kind for x in own]
    unread = _UNREAD.get(getattr(member, "__qualname__", None))
    if unread and Parameter.VAR_KEYWORD in kinds:
        names = [name for name in unread.split() if name not in {x.name for x in own}]
        return own[:-1] + [Parameter(name, Parameter.KEYWORD_ONLY, default=...) for name in names]
    if Parameter.VAR_POSITIONAL not in kinds or not (receiver := _receiver(path, member)):
        return own
    target, given = receiver
    passed = _parameters(target, attrgetter(target)(sporule))[given:]
    if Parameter.VAR_KEYWORD not in kinds:
        passed = [x.replace(kind=Parameter.POSITIONAL_ONLY) for x in passed if x.kind in _BY_PLACE]
    kept = [x for x in own if x.kind not in _STARS]
    passed = [x for x in passed if x.name not in {other.name for other in kept}]
    return sorted(kept + passed, key=lambda x: x.kind)


class _Text(str):
    __repr__ = str.__str__


def signature_of(path, owner):
    """The parameters that a caller gives to the last name of `path`, which `owner` holds."""
    name = path.rpartition(".")[2]
    if name == "__call__" and _is_operator(owner):
        parameters = _inputs(owner)
    else:
        parameters = _parameters(path, getattr(owner, name))
        if inspect.isclass(owner) and inspect.isfunction(inspect.getattr_static(owner, name)):
            parameters = parameters[parameters[0].kind in _BY_PLACE :]
    shown = [
        Parameter(x.name, x.kind)
        if x.default is x.empty
        else Parameter(x.name, x.kind, default=_Text(as_text(x.default)))
        for x in parameters
    ]
    return str(Signature(shown))


class _Parsed(dict):
    """Parameters by name, read from a signature's text. Their defaults stay text."""

    def __init__(self, text):
        found = ast.parse(f"def f{text}: pass").body[0].args
        placed = [(x, Parameter.POSITIONAL_ONLY) for x in found.posonlyargs]
        placed += [(x, Parameter.POSITIONAL_OR_KEYWORD) for x in found.args]
        defaults = [None] * (len(placed) - len(found.defaults)) + found.defaults
        rows = [(*pair, default) for pair, default in zip(placed, defaults)]
        rows += [
            (x, Parameter.KEYWORD_ONLY, y) for x, y in zip(found.kwonlyargs, found.kw_defaults)
        ]
        rows += [(x, kind, None) for x, kind in zip((found.vararg, found.kwarg), _STARS) if x]
        for x, kind, default in rows:
            shown = ast.unparse(default) if default else Parameter.empty
            self[x.arg] = Parameter(x.arg, kind, default=shown)

    def of_kind(self, *kinds):
        return [x for x in self.values() if x.kind in kinds]


def differences(old_text, new_text):
    """Why a call that fitted the old signature would fail, or mean something else, with the new."""
    old, new = _Parsed(old_text), _Parsed(new_text)
    places, successors = new.of_kind(*_BY_PLACE), set()
    for place, was in enumerate(old.of_kind(*_BY_PLACE, Parameter.KEYWORD_ONLY)):
        if was.kind is Parameter.POSITIONAL_ONLY:
            now = places[place] if place < len(places) else None
        else:
            now = next((x for x in new.of_kind(*_BY_NAME) if x.name == was.name), None)
        if now is None:
            yield f"'{was.name}' is gone"
            continue
        successors.add(now.name)
        if was.kind in _BY_PLACE and places[place : place + 1] != [now]:
            yield f"'{was.name}' is no longer argument {place + 1}"
        is_any = was.default == "..." and now.default is not now.empty
        if was.default not in (was.empty, now.default) and not is_any:
            yield f"'{was.name}' no longer defaults to {was.default}"
    for now in new.values():
        if now.name not in successors and now.kind not in _STARS and now.default is now.empty:
            yield f"'{now.name}' is new and has no default"
    for was in old.of_kind(*_STARS):
        if not new.of_kind(was.kind):
            yield f"'{was}' is gone"
        elif was.kind is Parameter.VAR_POSITIONAL and len(places) > len(old.of_kind(*_BY_PLACE)):
            yield f"'{was}' starts later"
