"""Writes the type stubs, which show editors the names that Sporule makes as it is imported.

Ops and Tensor's methods are declared from the op table. A layer, a transform or another name that
takes more than its annotations say is declared with wider types. Every other name is re-exported
from the module that defines it.
"""

import enum
import functools
import importlib
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from inspect import Parameter, Signature
from pathlib import Path
from textwrap import indent
from types import ModuleType
from typing import Any

from sporule import dataset, experimental, mint, nn, train
from sporule._core import tensor_methods
from sporule._core.tensor import Tensor
from sporule._ops import table
from sporule._ops.operator import Operator
from tools.signatures import IMPORTS, Writer, signature_of

# Each module that has a stub, and its namespace in the op table, if it has one.
MODULES = {
    "sporule": "",
    "sporule._ops.internal.gradient_ops": "ops.operations._grad_ops",
    "sporule.common": "",
    "sporule.common.dtype": "",
    "sporule.common.initializer": "",
    "sporule.dataset": "",
    "sporule.dataset.audio": "",
    "sporule.dataset.text": "",
    "sporule.dataset.transforms": "",
    "sporule.dataset.vision": "",
    "sporule.experimental": "",
    "sporule.experimental.optim": "",
    "sporule.mint": "mint",
    "sporule.mint.linalg": "mint.linalg",
    "sporule.mint.nn": "",
    "sporule.mint.nn.functional": "mint.nn.functional",
    "sporule.mint.special": "mint.special",
    "sporule.nn": "",
    "sporule.numpy": "numpy",
    "sporule.ops": "ops",
    "sporule.train": "",
}
_HEADER = "# Written by `make stubs`. Do not edit.\n# mypy: disable-error-code=override"
_IN_PLACE = "add sub mul truediv floordiv mod pow"
_SELF = Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)


def _docstring(text: str | None) -> str:
    """A docstring as source, or else the dots that stand for a body."""
    if not text:
        return "..."
    text = inspect.cleandoc(text).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{text}\n"""' if "\n" in text or text.endswith('"') else f'"""{text}"""'


def _block(head: str, *body: str) -> str:
    return f"{head}: ..." if body == ("...",) else f"{head}:\n" + indent("\n".join(body), "    ")


def _bound(signature: Signature) -> Signature:
    return signature.replace(parameters=[_SELF, *signature.parameters.values()])


def _operator_signature(signature: Signature) -> Signature:
    """A body may give a list, but its op always gives a tuple."""
    if signature.return_annotation == list[Tensor]:
        return signature.replace(return_annotation=tuple[Tensor, ...])
    return signature


def _function_signature(spelling: table.Spelling) -> Signature:
    signature = signature_of(spelling.member)
    return _operator_signature(signature) if isinstance(spelling.body, type) else signature


def _constructor(kind: type, writer: Writer) -> str:
    signature = _bound(signature_of(kind)).replace(return_annotation=None)
    return _block(f"def __init__{writer.signature(signature, {})}", "...")


def _op_class(spelling: table.Spelling, writer: Writer) -> str:
    kind: Any = spelling.member
    # An op that has attributes cannot be made without them, and its inputs depend on none.
    inputs = _bound(_operator_signature(signature_of(object.__new__(kind))))
    attributes = "; ".join(f"{name}: Any" for name in spelling.signature.parameters)
    body = (
        _docstring(kind.__doc__) if kind.__doc__ else "",
        attributes,
        _constructor(kind, writer),
        _block(f"def __call__{writer.signature(inputs, spelling.aliases)}", "..."),
    )
    return _block(f"class {spelling.name}({writer.name_of(Operator)})", *filter(None, body))


def _function(name: str, function: Any, writer: Writer) -> str:
    signature = signature_of(function)
    if name == "__init__":
        signature = signature.replace(return_annotation=None)
    return _block(f"def {name}{writer.signature(signature, {})}", _docstring(function.__doc__))


def _is_widened(member: Any) -> bool:
    """Whether a class or a function takes more than its annotations say."""
    function = inspect.getattr_static(member, "__init__") if isinstance(member, type) else member
    if isinstance(member, enum.EnumType) or not inspect.isfunction(function):
        return False
    signature = signature_of(member).replace(return_annotation=None)
    written = Writer(()).signature(signature, {})
    return any(word in written for word in ("Supports", "Sequence[", "Literal[", "_DTypeLike"))


@functools.cache
def _widened() -> dict[int, tuple[str, str]]:
    """The package and the name under which each such member is declared anew, by its id."""
    found: dict[int, tuple[str, str]] = {}
    transforms = dataset.audio, dataset.text, dataset.transforms, dataset.vision
    for package in (nn, train, dataset, mint.nn, experimental.optim, *transforms):
        for name in sorted(package.__all__, key=lambda x: getattr(package, x).__name__ != x):
            member = getattr(package, name)
            # A class that the module itself defines is repeated whole.
            is_own = isinstance(member, type) and member.__module__ == package.__name__
            if _is_widened(member) and not is_own:
                found.setdefault(id(member), (package.__name__, name))
    return found


def _widened_class(name: str, kind: type, writer: Writer) -> str:
    """A subclass that differs from the class only in the types that its constructor accepts."""
    bases = [writer.name_of(kind)]
    for base in kind.__mro__[1:]:
        if id(base) in _widened():
            package, base_name = _widened()[id(base)]
            writer.modules.add(package)
            bases.append(f"{package}.{base_name}")
    head = f"class {name}({', '.join(bases)})"
    return _block(head, _docstring(kind.__doc__), _constructor(kind, writer))


def _whole_class(name: str, kind: type, writer: Writer) -> str:
    """A class that the module itself defines. The stub hides that definition, so it repeats it."""
    body = [_docstring(kind.__doc__)]
    bases = [
        x.__name__ if x.__module__ == kind.__module__ else writer.name_of(x)
        for x in kind.__bases__
        if not x.__name__.startswith("_")
    ]
    if isinstance(kind, enum.EnumType):
        members: Mapping[str, enum.Enum] = kind.__members__
        body += [f"{label} = {x.value!r}" for label, x in members.items()]
    else:
        body += [
            _function(method, function, writer)
            for method, function in vars(kind).items()
            if inspect.isfunction(function) and (method[0] != "_" or method.endswith("__"))
        ]
    return _block(f"class {name}({', '.join(bases)})".removesuffix("()"), *body)


def _tensor_methods() -> str:
    methods = [x for x in table.spellings.values() if x.namespace == "Tensor"]
    writer, body = (
        Writer([x.name for x in methods]),
        [
            "T: Tensor",
            "mT: Tensor",
            "H: Tensor",
            "mH: Tensor",
            "data: Tensor",
            "device: str",
            "strides: tuple[int, ...]",
            "@staticmethod\ndef remove_hook(id: builtins.int) -> None: ...",
        ],
    )
    for method in methods:
        signature = _function_signature(method)
        parameters = list(signature.parameters.values())
        if parameters[0].kind is not Parameter.VAR_POSITIONAL:
            del parameters[0]
        # An operator's annotation also allows for NotImplemented, which its caller never sees.
        if re.fullmatch(r"__[a-z]+__", method.name) and signature.return_annotation is Any:
            signature = signature.replace(return_annotation=Tensor)
        written = writer.signature(_bound(signature.replace(parameters=parameters)), method.aliases)
        # The rest of a docstring is about the function in `ops`, whose stub has all of it.
        summary = inspect.cleandoc(method.member.__doc__ or "").partition("\n\n")[0]
        body.append(_block(f"def {method.name}{written}", _docstring(summary)))
    # An attribute that holds a Parameter still holds one after `+=`.
    body += [f"def __i{name}__(self, other: Any) -> Self: ..." for name in _IN_PLACE.split()]
    return _file(tensor_methods, writer, [_block("class TensorMethods", *body)])


def _public_members(module: ModuleType) -> dict[str, Any]:
    if not hasattr(module, "__path__") and module.__package__ != "sporule.common":
        return {name: getattr(module, name) for name in module.__all__}
    members = {}
    for name, member in vars(module).items():
        if isinstance(member, ModuleType):
            is_public = hasattr(module, "__path__") and not name.startswith("_")
        else:
            # MindSpore's programs use a few private names, such as `nn._Loss`.
            is_setting = name.startswith("_") and name.isupper()
            is_public = name == "__version__" or not (name.startswith("__") or is_setting)
        if is_public:
            members[name] = member
    return members


def _reexport(module: ModuleType, name: str, member: Any, writer: Writer) -> str:
    if isinstance(member, ModuleType):
        # One of MindSpore's other paths shows the names of its home.
        home = vars(member).get("_home", member).__name__
        package, _, own_name = home.rpartition(".")
    elif id(member) in _widened():
        package, own_name = _widened()[id(member)]
    else:
        original = inspect.unwrap(member) if inspect.isfunction(member) else member
        package = getattr(original, "__module__", "")
        defined = vars(sys.modules[package]) if package else {}
        wanted = id(member), id(original)
        names = [x for x in (name, *defined) if package and id(defined.get(x)) in wanted]
        if not names:
            kind = tuple[Any, ...] if isinstance(member, tuple) else type(member)
            return f"{name}: {writer.result(kind)}"
        own_name = names[0]
    if own_name == name:
        return f"from {'.' if package == module.__name__ else package} import {name} as {name}"
    return f"from {package} import {own_name} as _{name}_\n{name} = _{name}_"


def _declarations(module: ModuleType, members: Mapping[str, Any], writer: Writer) -> Iterator[str]:
    declared: dict[int, str] = {}
    # A class comes before its other names.
    for name in sorted(members, key=lambda x: (getattr(members[x], "__name__", x) != x, x)):
        member = members[name]
        spelling = table.spellings.get(f"{MODULES[module.__name__]}.{name}")
        is_class = isinstance(member, type)
        if is_class and id(member) in declared:
            yield f"{name} = {declared[id(member)]}"
        elif spelling and not is_class:
            written = writer.signature(_function_signature(spelling), spelling.aliases)
            yield _block(f"def {name}{written}", _docstring(member.__doc__))
        elif spelling and issubclass(member, Operator):
            yield _op_class(spelling, writer)
        elif _widened().get(id(member), ("", ""))[0] == module.__name__:
            yield (_widened_class if is_class else _function)(name, member, writer)
        elif is_class and member.__module__ == module.__name__:
            yield _whole_class(name, member, writer)
        else:
            yield _reexport(module, name, member, writer)
        declared.setdefault(id(member), name)


def _file(module: ModuleType, writer: Writer, declarations: list[str]) -> str:
    has_signatures = any("def " in x for x in declarations)
    imports = [IMPORTS if has_signatures else "from typing import Any"]
    imports += [f"import {name}" for name in sorted(writer.modules - {"builtins"})]
    return "\n".join([_HEADER, _docstring(module.__doc__), *imports, *declarations, ""])


def stubs() -> dict[Path, str]:
    """The text of each stub, by the path of the module that it describes."""
    texts = {tensor_methods: _tensor_methods()}
    for name in MODULES:
        module = importlib.import_module(name)
        members = _public_members(module)
        writer = Writer(members)
        texts[module] = _file(module, writer, list(_declarations(module, members, writer)))
    return {Path(inspect.getfile(x)).with_suffix(".pyi"): text for x, text in texts.items()}


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text, "utf-8", newline="\n")
