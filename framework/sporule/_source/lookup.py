"""Finds a function's source, makes sure that it is what is running, and compiles it rewritten."""

from __future__ import annotations
import __future__

import ast
import copy
import dis
import functools
import itertools
import linecache
import types
import warnings
from collections.abc import Iterator
from typing import Any

from sporule._core.graph_breaks import GraphBreak, NeedsFloats
from sporule._source.rewriting import HELPERS, Definition, rewrite

_TELLING = {*dis.hasname, *dis.hasconst, *dis.haslocal, *dis.hasfree, *dis.hascompare}
# These come and go with how a name is found, which depends on the module around a function.
_INCIDENTAL = frozenset({"PUSH_NULL", "COPY_FREE_VARS", "EXTENDED_ARG", "NOP", "RESUME"})


def rewritten(function: types.FunctionType, helpers: types.ModuleType) -> types.FunctionType:
    """A twin that shares the function's variables, or the function if there can be none."""
    code = function.__code__
    if HELPERS in code.co_freevars:
        return function
    new = _rewritten_code(code, code.co_filename)
    if new is None:
        if "print" in _fingerprint(code):
            place = code.co_filename, code.co_firstlineno
            raise GraphBreak("it prints, and its source cannot be read", place)
        return function
    cells = dict(zip(code.co_freevars, function.__closure__ or ()))
    cells[HELPERS] = types.CellType(helpers)
    closure = tuple(cells.get(name, types.CellType()) for name in new.co_freevars)
    twin = types.FunctionType(new, function.__globals__, None, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def blamed(refusal: GraphBreak) -> GraphBreak:
    """The refusal, with its deeper cause if that is a function which could not be rewritten."""
    code = refusal.asker
    is_function = code is not None and (code.co_name.isidentifier() or code.co_name == "<lambda>")
    if not code or not is_function or isinstance(refusal, NeedsFloats):
        return refusal
    if is_rewritten(code) or definition_of(code, code.co_filename):
        return refusal
    return GraphBreak(
        f"{refusal.reason}, and '{code.co_name}' has no source from which to rewrite it. Define it "
        "in a file, and do not edit that while it runs",
        refusal.place,
    )


def is_rewritten(code: types.CodeType) -> bool:
    return HELPERS in code.co_freevars or HELPERS in code.co_qualname


@functools.lru_cache(maxsize=4096)
def _rewritten_code(code: types.CodeType, path: str) -> types.CodeType | None:
    node = definition_of(code, path)
    return None if node is None else _compile(rewrite(copy.deepcopy(node)), code)


@functools.lru_cache(maxsize=4096)
def definition_of(code: types.CodeType, path: str) -> Definition | None:
    """`path` is the code's file, which Python leaves out when it compares code."""
    running = _fingerprint(code)
    for node in _definitions("".join(linecache.getlines(path))):
        decorators = getattr(node, "decorator_list", [])
        first_line = min(part.lineno for part in (node, *decorators))
        if (first_line, getattr(node, "name", "<lambda>")) != (code.co_firstlineno, code.co_name):
            continue
        # pytest compiles its own version of `assert`, so no source gives the code that it runs.
        if "@pytest_ar" in running or _fingerprint(_compile(copy.deepcopy(node), code)) == running:
            return node
    return None


@functools.lru_cache(maxsize=32)
def _definitions(text: str) -> list[Definition]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except SyntaxError:
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]


def _fingerprint(code: types.CodeType) -> list[Any]:
    """What a function does, apart from the details that depend on the module around it."""

    def parts(code: types.CodeType) -> Iterator[Any]:
        for instruction in dis.get_instructions(code):
            if isinstance(instruction.argval, types.CodeType):
                yield from parts(instruction.argval)
            elif instruction.opcode in dis.hasconst:
                # 1, 1.0 and True are equal, and so are the two zeros.
                constant = instruction.argval
                text = (
                    sorted(map(repr, constant)) if type(constant) is frozenset else repr(constant)
                )
                yield None if "<locals>" in text else [text]
            elif instruction.opcode in _TELLING:
                yield instruction.argval
            elif instruction.opcode in dis.hasjrel:
                yield instruction.opname
            elif instruction.opname not in _INCIDENTAL:
                yield instruction.opname, instruction.arg

    return list(parts(code))


def _compile(node: Definition, like: types.CodeType) -> types.CodeType:
    """Compile inside a function and a class, so that names mean what they do in `like`."""
    path = like.co_qualname.split(".")
    classes = [a for a, b in itertools.pairwise(path) if "<" not in a and b != "<locals>"]
    # Private names are mangled without the class's leading underscores.
    owner = "___" + "".join(classes[-1:])
    variables = ", ".join((*like.co_freevars, HELPERS))
    module: Any = ast.parse(f"def outer({variables}):\n class {owner}: pass")
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    vars(node).update(decorator_list=[], type_params=[])
    module.body[0].body[0].body = [ast.Expr(node) if isinstance(node, ast.Lambda) else node]
    flags = like.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):
        code = compile(ast.fix_missing_locations(module), like.co_filename, "exec", flags, True)
    for _ in range(3):
        code = [part for part in code.co_consts if isinstance(part, types.CodeType)][-1]
    return _named(code, like).replace(co_qualname=like.co_qualname)


def _named(code: types.CodeType, like: types.CodeType) -> types.CodeType:
    """A traceback then shows each block under the name of its function."""
    if code.co_name.startswith(HELPERS):
        code = code.replace(co_name=like.co_name)
    parts = (_named(x, code) if isinstance(x, types.CodeType) else x for x in code.co_consts)
    return code.replace(co_consts=tuple(parts))
