"""Turns `return`, `break` and `continue` into flags, so that any block can become a function."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

RESULT = "_sporule_result"
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def own_nodes(nodes: Iterable[ast.AST], opaque: Any = _SCOPES) -> Iterator[ast.AST]:
    """The nodes, and those inside them that belong to the same function."""
    for node in nodes:
        yield node
        if not isinstance(node, opaque):
            yield from own_nodes(ast.iter_child_nodes(node), opaque)


def assignment(name: str, value: ast.expr | bool) -> ast.stmt:
    given = ast.Constant(value) if isinstance(value, bool) else value
    return ast.Assign([ast.Name(name, ast.Store())], given)


def _unless(flag: str, body: list[ast.stmt]) -> list[ast.stmt]:
    test = ast.Name(flag, ast.Load())
    return [ast.copy_location(ast.If(test, [ast.Pass()], body), body[0])] if body else []


def _leaves_turn(statements: Sequence[ast.AST], kinds: Any = (ast.Break, ast.Continue)) -> bool:
    """Whether the statements have a jump that belongs to the loop around them."""
    for node in own_nodes(statements, (*_SCOPES, ast.For, ast.While)):
        is_loop = isinstance(node, ast.For | ast.While)
        if isinstance(node, kinds) or (is_loop and _leaves_turn(vars(node)["orelse"], kinds)):
            return True
    return False


def may_jump(statements: Sequence[ast.AST]) -> bool:
    return _leaves_turn(statements) or any(isinstance(x, ast.Return) for x in own_nodes(statements))


def _always_jumps(statements: Sequence[ast.stmt]) -> bool:
    match statements[-1:]:
        case [ast.Return() | ast.Break() | ast.Continue() | ast.Raise()]:
            return True
        case [ast.If(_, body, orelse)]:
            return _always_jumps(body) and _always_jumps(orelse)
        case [ast.While(ast.Constant(constant), body)]:
            return bool(constant) and not _leaves_turn(body, ast.Break)
    return False


def without_jumps(body: list[ast.stmt]) -> list[ast.stmt]:
    """A body that leaves its result in RESULT. Each loop's `stop` names the flag that ends it."""
    if not _always_jumps(body):
        body = [*body, ast.copy_location(ast.Return(), body[-1])]
    return [assignment(_skip(0), False), *_block(body, 0)]


def _skip(depth: int) -> str:
    """The flag that passes over the rest of a turn of the loop at `depth`, or of the function."""
    return f"_sporule_skip{depth}"


def _stop(depth: int) -> str:
    return f"_sporule_stop{depth}"


def _block(statements: list[ast.stmt], depth: int) -> list[ast.stmt]:
    lowered: list[ast.stmt] = []
    for position, statement in enumerate(statements):
        rest, jumps = statements[position + 1 :], may_jump([statement])
        if jumps and isinstance(statement, ast.If):
            # What follows belongs to the other path, and then needs no flag.
            if _always_jumps(statement.body):
                statement.orelse, rest = statement.orelse + rest, []
            elif _always_jumps(statement.orelse):
                statement.body, rest = statement.body + rest, []
        lowered += [ast.copy_location(x, statement) for x in _statement(statement, depth)]
        if jumps:
            return lowered + _unless(_skip(depth), _block(rest, depth))
    return lowered


def _statement(node: ast.stmt, depth: int) -> list[ast.stmt]:
    match node:
        case ast.Return(value):
            flags = [*map(_skip, range(depth + 1)), *map(_stop, range(1, depth + 1))]
            result = assignment(RESULT, value or ast.Constant(None))
            return [result, *(assignment(flag, True) for flag in flags)]
        case ast.Break():
            return [assignment(_skip(depth), True), assignment(_stop(depth), True)]
        case ast.Continue():
            return [assignment(_skip(depth), True)]
        case ast.For() | ast.While():
            stop, reset = _stop(depth + 1), assignment(_skip(depth + 1), False)
            after = _unless(stop, _block(node.orelse, depth))
            node.body, node.orelse = [*_block(node.body, depth + 1), reset], []
            vars(node)["stop"] = stop
            return [assignment(stop, False), reset, node, *after]
        case ast.Try() | ast.TryStar():
            skips, node.orelse = may_jump(node.body), _block(node.orelse, depth)
            node.orelse = _unless(_skip(depth), node.orelse) if skips else node.orelse
            node.finalbody = _block(node.finalbody, depth)
            for part in (node, *node.handlers):
                part.body = _block(part.body, depth)
        case ast.If():
            node.body, node.orelse = _block(node.body, depth), _block(node.orelse, depth)
        case ast.With():
            node.body = _block(node.body, depth)
        case ast.Match():
            for case in node.cases:
                case.body = _block(case.body, depth)
    return [node]
