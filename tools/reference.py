"""Writes the API reference with pdoc: `python tools/reference.py [FOLDER]`.

pdoc renders the pages. This file tells it what is public, and adds what the op table knows.
"""

import argparse
import collections
import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from pdoc import doc, render

import sporule
from sporule._ops import table
from sporule._ops.inputs import Role, public_annotation
from sporule._ops.operator import Operator, _inputs_of
from sporule_runtime import dtypes

# Each public class, with the module and the name that it is documented under.
PublicClasses = dict[type, tuple[str, str]]

ROOT = Path(__file__).parents[1]
ATTRIBUTES = re.compile(r"^Attributes:\n( .*\n)+\n", re.MULTILINE)
DTYPE_GROUPS = {
    "floats": dtypes.FLOATS,
    "integers": dtypes.INTEGERS,
    "complex numbers": dtypes.COMPLEX,
}
OPS_INTRODUCTION = """

For a class, "Attributes" are the arguments of its constructor, and "Arguments" are those of a call.
"Floats" are float16, bfloat16, float32 and float64. "Integers" are the signed and unsigned ones of
8 to 64 bits. The examples assume `import mindspore as ms` and `from mindspore import Tensor, ops`.

MindSpore's internal ops are in `sporule.ops.operations._grad_ops` and
`sporule.ops.operations._inner_ops`.
"""


def public_modules() -> dict[str, ModuleType]:
    """The modules with a file of their own, and then the op table's other namespaces."""
    found = [x.name for x in pkgutil.walk_packages(sporule.__path__, "sporule.")]
    names = ["sporule", *(name for name in found if "._" not in name)]
    namespaces = {x.namespace for x in table.spellings.values()} - {"Tensor"}
    names += sorted({f"sporule.{namespace}" for namespace in namespaces} - set(names))
    return {name: importlib.import_module(name) for name in names}


def public_members(module: ModuleType) -> dict[str, Any]:
    """What `__all__` lists. Without one, what a module defines or a package gathers."""
    if listed := table.members(module.__name__.removeprefix("sporule.")):
        return listed
    if hasattr(module, "__all__"):
        members = {name: getattr(module, name) for name in module.__all__}
    else:
        home = "sporule" if hasattr(module, "__path__") else module.__name__
        members = {
            name: member
            for name, member in vars(module).items()
            if getattr(member, "__module__", home).startswith(home)
        }
    return {name: x for name, x in members.items() if name[0] != "_" and not inspect.ismodule(x)}


def is_operator(member: object) -> bool:
    return inspect.isclass(member) and issubclass(member, Operator) and member is not Operator


def in_words(allowed: Collection[dtypes.DType]) -> str:
    words, rest = [], set(allowed)
    for group, members in DTYPE_GROUPS.items():
        if rest >= members:
            words.append(group)
            rest -= members
    return ", ".join([*words, *sorted(dtype.name for dtype in rest)])


def dtypes_taken(op: table.Op) -> str | None:
    """The dtypes of an op's tensors in words, or None if the table does not limit them."""
    if op.dtypes is None or not hasattr(op.body, "compute"):
        return None
    inputs = _inputs_of(op.body)[op.body._supplied_inputs :]
    parts = [f"integers for `{x.name}`" for x in inputs if x.role is Role.INDICES]
    if any(x.role in (Role.TENSOR, Role.TENSORS, Role.OPERAND) for x in inputs):
        parts.insert(0, in_words(op.dtypes))
    return "; ".join(parts) or None


def links(spellings: Iterable[table.Spelling]) -> str:
    return ", ".join(f"`sporule.{x.path}`" for x in spellings)


def notes_from_table() -> dict[str, str]:
    """The paragraphs to add to each spelling's docstring, by its full name."""
    # `ops.Concat` and `ops.concat` are different rows, because one calls the other.
    namesakes = collections.defaultdict(list)
    for spelling in table.spellings.values():
        namesakes[spelling.name.replace("_", "").lower()].append(spelling)
    notes = {}
    for op in table.ops():
        taken = dtypes_taken(op)
        public = [x for x in op.spellings if not x.name.startswith("_")]
        for spelling in public:
            alike = namesakes[spelling.name.replace("_", "").lower()]
            keywords = (f"`{alias}` for `{name}`" for alias, name in spelling.aliases.items())
            facts = {
                "Dtypes": taken,
                "Other keywords": ", ".join(keywords),
                "Other spellings": links(x for x in public if x is not spelling),
                "See also": links(x for x in alike if x not in op.spellings and x.name[0] != "_"),
            }
            lines = (f"\n\n**{title}:** {text}" for title, text in facts.items() if text)
            notes[f"sporule.{spelling.path}"] = "".join(lines)
    return notes


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """The signature, with its annotations evaluated as the function's own module means them."""
    if hasattr(function, "_operator"):
        return inspect.signature(function)
    # Under the name of its class, pdoc would take `int` for the method `Tensor.int`.
    place = "sporule", "function"
    return doc.Function(*place, inspect.unwrap(function), place).signature


def function_entry(
    module: str, name: str, function: Any, signature: inspect.Signature | None = None
) -> doc.Function:
    entry = doc.Function(module, name, function, (module, name))
    # A function that shares its docstring with a class does not take the class's attributes.
    entry.docstring = ATTRIBUTES.sub("", inspect.cleandoc(function.__doc__ or entry.docstring))
    entry.decorators = []
    signature = signature or signature_of(function)
    result = inspect.Signature.empty if entry.name == "__init__" else signature.return_annotation
    parameters = [
        x.replace(annotation=public_annotation(x.annotation)) for x in signature.parameters.values()
    ]
    entry.signature = doc._PrettySignature(parameters, return_annotation=result)
    return entry


def with_self(signature: inspect.Signature) -> inspect.Signature:
    others = [x for x in signature.parameters.values() if x.name != "self"]
    first = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return signature.replace(parameters=[first, *others])


def constructor_entry(module: str, name: str, kind: type[Any]) -> doc.Function:
    signature = with_self(inspect.signature(kind))
    entry = function_entry(module, f"{name}.__init__", kind.__init__, signature)
    entry.docstring = ""
    return entry


def call_entry(module: str, name: str, kind: type[Any]) -> doc.Function:
    """How an instance of the class is called. An op's signature is made from its body's."""
    signature = signature_of(kind.__call__)
    if is_operator(kind) and "args" in signature.parameters:
        signature = inspect.signature(object.__new__(kind))
    entry = function_entry(module, f"{name}.__call__", kind.__call__, with_self(signature))
    # This mark makes pdoc show a name that starts with an underscore.
    entry.docstring = "@public"
    return entry


def class_members(entry: doc.Class, public_classes: PublicClasses) -> Iterator[doc.Doc[Any]]:
    """A class's constructor, and the members that no public base documents."""
    bases = [x for x in entry.obj.__mro__[1:] if x in public_classes or x is object]
    covered = {(x.__module__, x.__qualname__) for base in bases for x in base.__mro__}
    for name, member in entry.members.items():
        module, qualified = member.taken_from
        is_own = (module, qualified.rpartition(".")[0]) not in covered
        is_public = is_own and module.startswith("sporule") and not name.startswith("_")
        if name == "__init__" or is_public:
            if isinstance(member, doc.Function) and inspect.isfunction(member.wrapped):
                yield function_entry(member.modulename, member.qualname, member.wrapped)
            elif member.kind != "variable" or member.docstring or is_property(entry.obj, name):
                yield member


def is_property(kind: type, name: str) -> bool:
    return isinstance(inspect.getattr_static(kind, name, None), property)


def class_entry(module: str, name: str, kind: type, public_classes: PublicClasses) -> doc.Class:
    entry = doc.Class(module, name, kind, (module, name))
    entry.decorators = []
    shown = [x for x in kind.__mro__[1:] if x in public_classes][:1]
    entry.bases = [(*public_classes[x], public_classes[x][1]) for x in shown]
    if is_operator(kind):
        entry.bases = []
        entry.own_members = [constructor_entry(module, name, kind), call_entry(module, name, kind)]
    elif public_classes[kind] == (module, name):
        entry.own_members = sorted(class_members(entry, public_classes))
        if "__call__" in vars(kind):
            entry.own_members.append(call_entry(module, name, kind))
    else:
        entry.own_members = []
        entry.docstring = f"This is `{'.'.join(public_classes[kind])}`."
    entry.members = {member.name: member for member in entry.own_members}
    entry.inherited_members = {}
    return entry


def pages() -> dict[str, doc.Module]:
    """pdoc's description of each public module, by name."""
    modules = public_modules()
    members = {path: sorted(public_members(module).items()) for path, module in modules.items()}
    # A class is documented under the first of its names.
    public_classes: PublicClasses = {}
    for path in modules:
        for name, member in members[path]:
            if inspect.isclass(member):
                public_classes.setdefault(member, (path, name))
    found = {}
    for path, module in modules.items():
        page = found[path] = doc.Module(module)
        page.members, page.submodules = {}, []
        for name, member in members[path]:
            entry: doc.Doc[Any]
            if inspect.isclass(member):
                entry = class_entry(path, name, member, public_classes)
            elif inspect.isroutine(member):
                entry = function_entry(path, name, member)
            else:
                place = path, name
                entry = doc.Variable(*place, taken_from=place, docstring="", default_value=member)
            page.members[name] = entry
    for path, page in found.items():
        if parent := found.get(path.rpartition(".")[0]):
            parent.submodules.append(page)
    found["sporule.ops"].docstring += OPS_INTRODUCTION
    for path, note in notes_from_table().items():
        home, _, name = path.rpartition(".")
        owner: Any = found["sporule"].members["Tensor"] if home == "sporule.Tensor" else found[home]
        owner.members[name].docstring += note
    return found


def write(folder: Path) -> None:
    render.configure(docformat="google", show_source=False)
    modules = pages()
    files = {"index.html": render.html_index(modules), "search.js": render.search_index(modules)}
    for path, page in modules.items():
        files[f"{path.replace('.', '/')}.html"] = render.html_module(page, modules)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the API reference as HTML.")
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "build" / "reference")
    folder = parser.parse_args().folder
    write(folder)
    print(f"Open {folder / 'index.html'}")
