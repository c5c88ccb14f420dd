"""Finds the arguments of the public functions, methods and ops that nothing reads.

`python -m tests.interface.unused_arguments` lists them.
"""

import ast
import functools
import importlib
import inspect
import pkgutil
import typing
from pathlib import Path
from typing import Annotated, Literal

import sporule
from sporule import ops, train
from sporule._core import check
from sporule._ops.operator import _attributes_of

PACKAGE = Path(sporule.__file__).parent
ENTRANCES = "__init__", "__call__"


@functools.cache
def tree_of(file):
    return ast.parse(Path(file).read_text("utf-8"))


@functools.cache
def source_of(function):
    """The definition of one of the framework's functions, under its decorators, or None."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or PACKAGE not in Path(code.co_filename).parents:
        return None
    return definitions_in(code.co_filename).get(code.co_firstlineno)


@functools.cache
def definitions_in(file):
    functions = (x for x in ast.walk(tree_of(file)) if isinstance(x, ast.FunctionDef))
    return {min(part.lineno for part in (x, *x.decorator_list)): x for x in functions}


@functools.cache
def parts_of(node):
    return list(ast.walk(node))


@functools.cache
def text_of(node):
    return ast.unparse(node)


def loaded(nodes, kind):
    everything = (part for node in nodes for part in parts_of(node))
    return [x for x in everything if isinstance(x, kind) and isinstance(x.ctx, ast.Load)]


def strings_in(nodes):
    constants = (x for node in nodes for x in parts_of(node) if isinstance(x, ast.Constant))
    return {x.value for x in constants if isinstance(x.value, str)}


@functools.cache
def attributes_read_anywhere():
    trees = [tree_of(str(file)) for file in PACKAGE.rglob("*.py")]
    return {x.attr for x in loaded(trees, ast.Attribute)} | strings_in(trees)


def stored_in_vain(definition):
    """The uses of names that only put them in an attribute which nothing reads."""
    for statement in (x for x in parts_of(definition) if isinstance(x, ast.Assign)):
        target, value = statement.targets[0], statement.value
        are_tuples = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
        for place, given in zip(target.elts, value.elts) if are_tuples else [(target, value)]:
            if isinstance(place, ast.Attribute) and place.attr not in attributes_read_anywhere():
                yield given


@functools.cache
def members_of(kind):
    """The methods and properties that a class of the framework's defines itself."""
    functions = {
        name: getattr(member, "fget", None) or getattr(member, "__func__", member)
        for name, member in vars(kind).items()
        if name != "_dispatch"  # It is generated, and passes every input on.
    }
    return {name: x for name, x in functions.items() if inspect.isfunction(x) and source_of(x)}


def reached(kind, names):
    """The definitions of these methods, and of those that they lead to."""
    found, waiting = set(), [(name, kind.__mro__) for name in names]
    while waiting:
        wanted, among = waiting.pop()
        owner = next((base for base in among if wanted in vars(base)), None)
        member = owner and members_of(owner).get(wanted)
        if member is None or (definition := source_of(member)) in found:
            continue
        found.add(definition)
        # `_validate` only checks an op's attributes, which is not to use them.
        for use in (x for x in loaded([definition], ast.Attribute) if x.attr != "_validate"):
            is_super = text_of(use.value) == "super()"
            waiting.append((use.attr, kind.__mro__[is_super * (kind.__mro__.index(owner) + 1) :]))
    return found


def has_one_value(annotation):
    """Whether a check against this annotation refuses all values but one."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        only = check.only(None).allows.__code__
        return any(isinstance(x, check.Limit) and x.allows.__code__ is only for x in parts[1:])
    return annotation is type(None) or (origin is Literal and len(parts) == 1)


def only_raises(definition):
    statements = definition.body[bool(ast.get_docstring(definition)) :]
    return bool(statements) and isinstance(statements[0], ast.Raise)


def arguments_of(function, kind=None):
    """Whether each argument of a function, or of a method of `kind`, is read."""
    definition = source_of(function)
    if definition is None or only_raises(definition):
        return {}
    vain = list(stored_in_vain(definition))
    read = {x.id for x in loaded(definition.body, ast.Name) if x not in vain}
    for call in (x for x in parts_of(definition) if isinstance(x, ast.Call)):
        if "locals()" in map(text_of, call.args):
            read |= strings_in(reached(kind, [call.func.attr]))
    is_op = definition.name == "compute" or hasattr(function, "_operator")
    if is_op or "check.arguments" in map(text_of, definition.decorator_list):
        hints = typing.get_type_hints(inspect.unwrap(function), include_extras=True)
        read |= {name for name, annotation in hints.items() if has_one_value(annotation)}
    names = inspect.signature(inspect.unwrap(function)).parameters
    return {name: name in read for name in names if name not in ("self", "cls")}


def attributes_of(kind):
    """Whether each attribute of an op is read."""
    bodies = reached(kind, ["compute", *ENTRANCES])
    read = {x.attr for x in loaded(bodies, ast.Attribute)}
    # These reach `getattr`, from a body or from a constant of the class.
    read |= strings_in(x for x in bodies if "getattr(self" in text_of(x))
    constants = [getattr(kind, name, None) for name in read]
    read |= {x for names in constants if isinstance(names, tuple) for x in names if type(x) is str}
    annotations = _attributes_of(kind)[1]
    return {name: name in read or has_one_value(x) for name, x in annotations.items()}


def inputs_of(kind):
    inputs = arguments_of(kind.compute, kind)
    if kind._compute_widely is not ops.Primitive._compute_widely:
        # An update op's base class reads these, before and after the body.
        inputs = {name: x for name, x in inputs.items() if name not in ("var", "indices")}
    return inputs


def family_of(kind):
    yield kind
    for child in kind.__subclasses__():
        yield from family_of(child)


def read_by_relatives(kind, name):
    """The arguments that some version of a method reads. All versions must then accept them."""
    root = [base for base in kind.__mro__ if name in vars(base)][-1]
    versions = [(x, vars(x)[name]) for x in family_of(root) if name in vars(x)]
    tables = [arguments_of(method, x) for x, method in versions if inspect.isfunction(method)]
    return {argument for table in tables for argument, is_read in table.items() if is_read}


def tables_of(title, kind, public):
    """For each way into a class, its name and whether each of its arguments is read."""
    if issubclass(kind, ops.Primitive) and kind is not ops.Primitive:
        yield title, attributes_of(kind) | (inputs_of(kind) if hasattr(kind, "compute") else {})
    seen = {"compute"}
    members = [(owner, *pair) for owner in kind.__mro__ for pair in members_of(owner).items()]
    for owner, name, method in members:
        if name in seen or (name[0] == "_" and name not in ENTRANCES):
            continue
        seen.add(name)
        # An inherited method is listed under the public class that is nearest to its definition.
        if any(base in public and issubclass(base, owner) for base in kind.__mro__[1:]):
            continue
        if name in ENTRANCES:
            yield title, arguments_of(method, kind)
        elif not (issubclass(kind, train.Callback) and hasattr(train.Callback, name)):
            forced = read_by_relatives(kind, name)
            table = arguments_of(method, kind)
            yield f"{title}.{name}", {x: is_read or x in forced for x, is_read in table.items()}


def public_names():
    found = pkgutil.walk_packages(sporule.__path__, "sporule.")
    paths = [x.name for x in found if "._" not in x.name]
    for path in [
        "sporule",
        *paths,
        "sporule._ops.internal.gradient_ops",
        "sporule._ops.internal.dynamic_shapes",
    ]:
        module = importlib.import_module(path)
        for name in dir(module):
            member = getattr(module, name)
            home = getattr(member, "__module__", None) or ""
            # A plain module also shows what it has imported for its own use.
            is_offered = name in getattr(module, "__all__", ()) or hasattr(module, "__path__")
            if name[0] != "_" and home.startswith("sporule.") and (is_offered or home == path):
                yield name, member


@functools.cache
def survey():
    """For each public name and each of its arguments, whether the argument is read."""
    members = list(public_names())
    public, found = {member for _, member in members if inspect.isclass(member)}, {}
    for name, member in members:
        if inspect.isclass(member):
            tables = list(tables_of(name, member, public))
        elif inspect.isfunction(member):
            tables = [(name, arguments_of(member))]
            if hasattr(member, "_operator") and not hasattr(member, "__wrapped__"):
                tables.append((name, inputs_of(type(member._operator))))
        else:
            continue
        for title, table in tables:
            for argument, is_read in table.items():
                found[title, argument] = found.get((title, argument), True) and is_read
    return found


if __name__ == "__main__":
    for (title, argument), is_read in sorted(survey().items()):
        if not is_read:
            print(title, argument)
