"""Rewrites a function so that its control flow goes through the functions in `statements`.

A block becomes a nested function that shares the variables around it.
"""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from sporule._source.jumps import RESULT, assignment, may_jump, own_nodes, without_jumps

HELPERS = "_sporule"
Definition = ast.FunctionDef | ast.Lambda

_SUSPENDS = (ast.Yield, ast.YieldFrom, ast.Await)
_HOLDERS = (ast.Starred, ast.keyword)
_RELATIONS: dict[type, tuple[str, bool]] = {
    ast.Is: ("identical", True),
    ast.IsNot: ("identical", False),
    ast.In: ("among", True),
    ast.NotIn: ("among", False),
}
_SEES_FRAME = frozenset({"locals", "vars", "eval", "exec"})


def rewrite(node: Definition) -> Definition:
    rewriter = _Rewriter(node)
    if isinstance(node, ast.Lambda):
        node.body = rewriter.visit(node.body)
    else:
        node.body = rewriter.function_body(node)
    return node


def _name(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _helper(name: str, *args: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(_name(HELPERS), name, ast.Load()), list(args), [])


def _parameters(names: Iterable[str]) -> ast.arguments:
    return ast.arguments([], list(map(ast.arg, names)), None, [], [], None, [])


def _lambda(body: ast.expr, *names: str) -> ast.expr:
    return ast.Lambda(_parameters(names), body)


def _can_move(*expressions: ast.AST) -> bool:
    """Whether these would mean the same inside a lambda."""
    return not any(isinstance(x, (*_SUSPENDS, ast.NamedExpr)) for x in own_nodes(expressions))


def _bound_names(statements: Sequence[ast.AST]) -> set[str]:
    nodes = list(own_nodes(statements))
    targets = (x.target for x in nodes if isinstance(x, ast.comprehension))
    private, names = set(own_nodes(targets)), set()
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) if node not in private:
                names.add(name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
            case ast.MatchMapping(rest=str(name)):
                names.add(name)
            case _ if isinstance(getattr(node, "name", None), str):
                names.add(vars(node)["name"])
    return names


def _declared(statements: Sequence[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for x in own_nodes(statements) if isinstance(x, kind) for name in x.names}


def _can_outline(body: list[ast.stmt]) -> bool:
    for node in own_nodes(body):
        match node:
            case ast.Call(ast.Name(name), args) if name in _SEES_FRAME:
                if name != "vars" or not args:
                    return False
            case _ if isinstance(node, _SUSPENDS) or may_jump(getattr(node, "finalbody", [])):
                return False
    return True


class _Rewriter(ast.NodeTransformer):
    """For one function. Nested functions have their own."""

    def __init__(self, node: Definition) -> None:
        self.first = next((x.arg for x in (*node.args.posonlyargs, *node.args.args)), None)
        self.outlines = False
        self.globals: set[str] = set()
        self.numbers = itertools.count()

    def function_body(self, node: ast.FunctionDef) -> list[ast.stmt]:
        body = node.body
        self.outlines = _can_outline(body)
        if not self.outlines:
            return self.block(body)
        self.globals, outer = _declared(body, ast.Global), _declared(body, ast.Nonlocal)
        body = without_jumps(body)
        # An annotation makes a name local without giving it a value.
        head: list[ast.stmt] = [
            ast.AnnAssign(ast.Name(name, ast.Store()), ast.Constant(None), None, 1)
            for name in sorted({RESULT, *_bound_names(body)} - self.globals - outer)
        ]
        end = ast.Return(_helper("returned", _name(RESULT)))
        return [*self.declarations(outer), *head, *self.block(body), end]

    def declarations(self, outer: set[str]) -> list[ast.stmt]:
        kinds = (ast.Global, self.globals), (ast.Nonlocal, outer - self.globals)
        return [kind(sorted(names)) for kind, names in kinds if names]

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        holder = ast.Module(statements, [])
        self.generic_visit(holder)
        return holder.body

    def outlined(self, statements: list[ast.stmt], *parameters: str) -> ast.FunctionDef:
        name, head = (
            f"_sporule_block{next(self.numbers)}",
            self.declarations(_bound_names(statements)),
        )
        body = [*head, *(self.block(statements) or [ast.Pass()])]
        return ast.FunctionDef(name, _parameters(parameters), body, [])

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        for part in result if isinstance(result, list) else [result]:
            if part is not node:
                ast.copy_location(part, node)
                # Python blames a call on the line where its name ends.
                if isinstance(node, ast.stmt):
                    part.end_lineno, part.end_col_offset = node.lineno, node.col_offset + 1
        return result

    def leave(self, node: ast.AST) -> ast.AST:
        return node

    visit_ClassDef = visit_AsyncFunctionDef = visit_MatchValue = visit_MatchClass = leave
    visit_MatchMapping = leave

    def visit_FunctionDef(self, node: Definition) -> Definition:
        return rewrite(node)

    visit_Lambda = visit_FunctionDef

    def visit_Global(self, node: ast.stmt) -> ast.stmt:
        return ast.Pass() if self.outlines else node

    visit_Nonlocal = visit_Global

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if not self.outlines:
            return node
        return self.generic_visit(
            ast.Assign([node.target], node.value) if node.value else ast.Pass()
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.AST]:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return [node]
        return [assignment(node.target.id, _helper("load", _name(node.target.id))), node]

    def visit_Assert(self, node: ast.Assert) -> Any:
        error = ast.Call(_name("AssertionError"), [node.msg] if node.msg else [], [])
        check = ast.copy_location(ast.If(node.test, [ast.Pass()], [ast.Raise(error)]), node)
        return self.visit(check) if __debug__ else ast.Pass()

    def visit_Try(self, node: ast.Try) -> ast.AST:
        self.generic_visit(node)
        if node.handlers:
            kinds = [copy.deepcopy(x.type) or _name("BaseException") for x in node.handlers]
            marker = _helper("handling", _lambda(ast.Tuple(kinds, ast.Load())))
            node.body = [ast.With([ast.withitem(marker)], node.body)]
        return node

    def visit_If(self, node: ast.If) -> Any:
        if not self.outlines:
            return self.generic_visit(node)
        paths = [self.outlined(node.body), self.outlined(node.orelse)]
        call = _helper("branch", self.test(node.test), *(_name(path.name) for path in paths))
        return [*paths, ast.Expr(call)]

    def visit_While(self, node: ast.While) -> Any:
        if not self.outlines:
            return self.generic_visit(node)
        head, stop = self.declarations(_bound_names([node.test])), _name(vars(node)["stop"])
        test, verdict = self.outlined([]), self.test(node.test)
        if _can_move(verdict):
            verdict = _helper("both", _helper("negation", stop), _lambda(verdict))
        else:
            verdict = ast.BoolOp(ast.And(), [ast.UnaryOp(ast.Not(), stop), verdict])
        test.body = [*head, ast.Return(verdict)]
        body = self.outlined(node.body)
        return [test, body, ast.Expr(_helper("loop", _name(test.name), _name(body.name)))]

    def visit_For(self, node: ast.For) -> Any:
        if not self.outlines:
            return self.generic_visit(node)
        bind = ast.copy_location(ast.Assign([node.target], _name("_sporule_item")), node.target)
        body = self.outlined([bind, *node.body], "_sporule_item")
        is_temporary = ast.Constant(isinstance(node.iter, ast.Call | ast.GeneratorExp))
        items, is_stopped = self.items(node.iter), _lambda(_name(vars(node)["stop"]))
        return [
            body,
            ast.Expr(_helper("for_each", items, _name(body.name), is_stopped, is_temporary)),
        ]

    def items(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Call(ast.Name("range" | "reversed" | "enumerate" | "zip") as name, args, []):
                return _helper("iterable", self.visit(name), *map(self.items, args))
        return self.visit(node)

    def test(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth matters, so that its operands may differ."""
        if isinstance(node, ast.BoolOp) and _can_move(*node.values[1:]):
            return self.junction(node, list(map(self.test, node.values)))
        return ast.copy_location(_helper("truth", self.visit(node)), node)

    def junction(self, node: ast.BoolOp, operands: list[ast.expr]) -> ast.expr:
        *others, result = operands
        for operand in reversed(others):
            name = "both" if isinstance(node.op, ast.And) else "either"
            result = _helper(name, operand, _lambda(result))
        return result

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        can_move = _can_move(*node.values[1:])
        self.generic_visit(node)
        return self.junction(node, node.values) if can_move else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return _helper("negation", self.test(node.operand))
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        if not _can_move(node.body, node.orelse):
            return self.generic_visit(node)
        paths = (_lambda(self.visit(path)) for path in (node.body, node.orelse))
        return _helper("branch", self.test(node.test), *paths)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        is_chain = len(node.ops) > 1 and _can_move(node)
        self.generic_visit(node)
        match node:
            case ast.Compare(left, [relation], [right]) if type(relation) in _RELATIONS:
                name, holds = _RELATIONS[type(relation)]
                result = _helper(name, left, right)
                return result if holds else _helper("negation", result)
        return _chain(node.left, node.ops, node.comparators) if is_chain else node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        can_move = node.exc is not None and _can_move(node.exc)
        self.generic_visit(node)
        if can_move and node.exc is not None:
            node.exc = _helper("error_from", _lambda(node.exc))
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return _helper("load", node) if isinstance(node.ctx, ast.Load) else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        return _helper("item", node.value, node.slice) if _may_choose(node) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("super"), []) if self.first:
                node.args = [_name("__class__"), _name(self.first)]
                return node
            case ast.Call(ast.Subscript(options, index) as choice) if _may_choose(choice):
                node.func = ast.Constant(None)
                self.generic_visit(node)
                node.func = _helper("callable_item", self.visit(options), self.visit(index))
                return node
        prints = isinstance(node.func, ast.Name) and node.func.id == "print"
        texts = [_deferred(argument) if prints else None for argument in node.args]
        node.args = [ast.Tuple(x[1], ast.Load()) if x else old for x, old in zip(texts, node.args)]
        self.generic_visit(node)
        node.func = _helper("capturing", node.func)
        for position, text in enumerate(texts):
            if text:
                fields = ast.Starred(node.args[position], ast.Load())
                node.args[position] = _helper("later", _name("print"), text[0], fields)
        return node


def _may_choose(node: ast.Subscript) -> bool:
    is_plain = isinstance(node.slice, ast.Slice | ast.Tuple | ast.Constant)
    return isinstance(node.ctx, ast.Load) and not is_plain


def _chain(left: ast.expr, relations: list[ast.cmpop], operands: list[ast.expr]) -> ast.expr:
    """`a < b < c` as `a < b and b < c`, with `b` evaluated once."""
    if len(relations) == 1:
        return ast.Compare(left, relations, operands)
    a, b = "_sporule_left", "_sporule_right"
    rest = _lambda(_chain(_name(b), relations[1:], operands[1:]))
    body = _helper("both", ast.Compare(_name(a), relations[:1], [_name(b)]), rest)
    return ast.Call(_lambda(body, a, b), [left, operands[0]], [])


def _deferred(node: ast.expr) -> tuple[ast.expr, list[ast.expr]] | None:
    """For a string that is being formatted: a function that does it, and that one's arguments."""
    fields: list[ast.expr] = []

    def field(expression: ast.expr) -> ast.expr:
        fields.append(expression)
        return _name(f"_sporule_field{len(fields) - 1}")

    match node:
        case ast.JoinedStr():
            outer = own_nodes([node], ast.FormattedValue)
            parts = [part for part in outer if isinstance(part, ast.FormattedValue)]
            for part in parts:
                part.value = field(part.value)
                part.format_spec = part.format_spec and ast.JoinedStr(
                    [ast.FormattedValue(field(part.format_spec), -1)]
                )
        case ast.BinOp(ast.Constant(str()), ast.Mod()):
            node.right = field(node.right)
        case ast.Call(ast.Attribute(ast.Constant(str()), "format")):
            for holder in (x for x in (*node.args, *node.keywords) if isinstance(x, _HOLDERS)):
                holder.value = field(holder.value)
            node.args = [x if isinstance(x, _HOLDERS) else field(x) for x in node.args]
        case _:
            return None
    return _lambda(node, *(f"_sporule_field{number}" for number in range(len(fields)))), fields
