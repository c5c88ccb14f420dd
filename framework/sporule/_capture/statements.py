"""What rewritten code calls in place of Python's own constructs. On plain values they are those."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from sporule._capture import printing
from sporule._capture.control import UNROLLED, branch, loop, looping, require, truth
from sporule._capture.merging import Conflict, MaybeUnbound
from sporule._core.frames import Site, is_library_file, users_line, users_site
from sporule._core.graph_breaks import DeferredError, GraphBreak, MergeError
from sporule._core.numbers import TracedNumber, kind_of, value_of
from sporule._core.state import Versioned, state
from sporule._core.tensor import Tensor
from sporule._source import lookup
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.scope import scope
from sporule_runtime.dtypes import FLOAT64, INT64

later = printing.later
# A loop over Python values that a tensor may break has a branch for each turn.
_MOST_GUARDED_TURNS = 1000


def load(thing: Any) -> Any:
    if type(thing) is MaybeUnbound:
        require(
            thing.is_set, UnboundLocalError("A variable is read on a path that did not set it.")
        )
        return thing.value
    if type(thing) is Conflict:
        raise thing.error
    return thing


def returned(thing: Any) -> Any:
    """Every path that gets to the end of a function has set its result."""
    return thing.value if type(thing) is MaybeUnbound else load(thing)


def negation(subject: Any) -> Any:
    verdict = truth(subject)
    if type(verdict) is not TracedNumber:
        return not verdict
    return TracedNumber(
        primitives.bitwise_not(verdict.value), verdict.test and verdict.test.negated()
    )


def both(first: Any, second: Callable[[], Any]) -> Any:
    return branch(first, second, lambda: first)


def either(first: Any, second: Callable[[], Any]) -> Any:
    return branch(first, lambda: first, second)


def identical(a: Any, b: Any) -> Any:
    if TracedNumber in (type(a), type(b)):
        # Python keeps one object for each bool and each small int.
        return a == b if kind_of(a) is kind_of(b) is not float else a is b
    return a is b if state.trace is None else state.trace.identical(a, b)


def among(thing: Any, options: Any) -> Any:
    if _is_traced(thing) and type(options) in (tuple, list) and all(map(kind_of, options)):
        return _any(thing == option for option in options)
    return thing in options


def error_from(make: Callable[[], Any]) -> Any:
    """What a `raise` raises. Its message may show a tensor, whose value is not known yet."""
    try:
        return make()
    except GraphBreak:
        return DeferredError()


@contextlib.contextmanager
def handling(kinds: Callable[[], tuple[Any, ...]]) -> Iterator[None]:
    """Marks the body of a `try`, whose handlers could not catch an error from a running graph."""
    trace = state.trace
    if trace is None:
        yield
        return
    first, place = len(scope.deferred_errors), users_line()
    trace.handlers += 1
    try:
        yield
    finally:
        trace.handlers -= 1
        if any(issubclass(error, kinds()) for error in scope.deferred_errors[first:]):
            raise GraphBreak("its 'try' would catch an error that depends on the inputs", place)


def _is_traced(thing: Any) -> bool:
    return state.trace is not None and (type(thing) is TracedNumber or isinstance(thing, Tensor))


def _number(thing: Any) -> Any:
    return thing.item() if isinstance(thing, Tensor) else thing


class _Counted(NamedTuple):
    """A sequence whose length may be known only to the graph."""

    length: Any
    at: Callable[[Any], Any]


def _counted(thing: Any) -> _Counted | None:
    if isinstance(thing, Tensor) and thing.ndim:
        return _Counted(thing.shape[0], thing.__getitem__)
    if type(thing) is range:
        return _Counted(len(thing), lambda turn: thing.start + turn * thing.step)
    return thing if type(thing) is _Counted else None


def _listed(thing: Any) -> Any:
    return list(map(thing.at, range(thing.length))) if type(thing) is _Counted else thing


def iterable(function: Any, *args: Any) -> Any:
    """A call in the head of a `for`."""
    if function is range and len(args) <= 3 and any(map(_is_traced, args)):
        numbers = [_number(argument) for argument in args]
        if all(kind_of(number) is int for number in numbers):
            start, stop, step = [0, *numbers, 1] if len(args) == 1 else [*numbers, 1][:3]
            require(step != 0, ValueError("range() arg 3 must not be zero"))
            return _Counted(-((start - stop) // step), lambda turn: start + turn * step)
    parts = [part for part in map(_counted, args) if part]
    if len(parts) == len(args) and any(type(part.length) is TracedNumber for part in parts):
        length, at = parts[0]
        if function is reversed and len(args) == 1:
            return _Counted(length, lambda turn: at(length - 1 - turn))
        if function is enumerate and len(args) == 1:
            return _Counted(length, lambda turn: (turn, at(turn)))
        if function is zip:
            length = functools.reduce(_smaller, (part.length for part in parts))
            return _Counted(length, lambda turn: tuple(part.at(turn) for part in parts))
    return capturing(function)(*map(_listed, args))


@looping()
def for_each(
    items: Any, body: Callable[[Any], None], is_stopped: Callable[[], Any], is_temporary: bool
) -> None:
    trace, counted = state.trace, _counted(items)
    site = users_site()
    if trace is not None and counted and trace.merge_failures[site] < UNROLLED:
        return _count_through(counted, body, is_stopped, site)
    if trace is not None and type(items) is _Counted:
        trace.merge_failures.decide_now(site, items.length > 0)
    iterator = iter(_listed(items))
    # Other code could see how far such an iterator has gone.
    is_shared = iterator is items and not is_temporary
    if is_shared and trace is not None and trace.sites:
        raise MergeError("it advances an iterator on one path", trace.sites[0], site.place)
    guard, guarded, stopped = site._replace(role="turn"), 0, False
    for item in iterator:
        branch(stopped, lambda: None, functools.partial(body, item), guard)
        stopped = is_stopped()
        guarded += stopped is not False
        if stopped is True:
            break
        if guarded > (0 if is_shared else _MOST_GUARDED_TURNS):
            raise MergeError("a tensor ends a loop over an iterator or a long sequence", guard)
    return None


def _count_through(
    counted: _Counted, body: Callable[[Any], None], is_stopped: Callable[[], Any], site: Site
) -> None:
    # In a list, where a region sees it change.
    position = [0]

    def test() -> Any:
        remains, stopped = position[0] < counted.length, is_stopped()
        if stopped is False or remains is False:
            return remains
        return False if stopped is True else negation(stopped) & remains

    def turn() -> None:
        body(counted.at(position[0]))
        position[0] += 1

    loop(test, turn, site)


def _pick(options: Any, index: Any, use: Callable[[Any], Any]) -> Any:
    """`use(options[index])`, by halving."""
    count, site = len(options), users_site()
    require((index >= -count) & (index < count), IndexError("The index is out of range."))
    position = index % count

    def among(low: int, high: int) -> Any:
        if high - low == 1:
            return use(options[low])
        middle = (low + high) // 2
        return branch(
            position < middle, lambda: among(low, middle), lambda: among(middle, high), site
        )

    return among(0, count)


def _is_choice(options: Any, index: Any) -> bool:
    if not _is_traced(index) or isinstance(options, Tensor):
        return False
    is_sequence = isinstance(options, Sequence | Versioned) and hasattr(options, "__len__")
    return is_sequence and len(options) > 0 and kind_of(_number(index)) is int


def item(options: Any, index: Any) -> Any:
    if _is_choice(options, index):
        return _pick(options, _number(index), lambda option: option)
    return options[index]


def callable_item(options: Any, index: Any) -> Any:
    """`options[index]`, where it is called at once."""
    if not _is_choice(options, index):
        return capturing(options[index])
    return lambda *args, **kwargs: _pick(
        options, _number(index), lambda option: capturing(option)(*args, **kwargs)
    )


def _on_floats(
    primitive: Callable[[Value], Value], is_outside: Callable[[Any], Any] | None = None
) -> Callable[[Any], TracedNumber]:
    def call(thing: Any) -> TracedNumber:
        number = _number(thing)
        if is_outside:
            number = number.provided(negation(is_outside(number)), ValueError("math domain error"))
        return TracedNumber(primitive(value_of(number, FLOAT64)))

    return call


def _int(thing: Any) -> Any:
    number = _number(thing)
    if number.kind is float:
        number = number.provided(
            number == number, ValueError("cannot convert float NaN to integer")
        )
        too_large = OverflowError("cannot convert float infinity to integer")
        number = number.provided(abs(number) != math.inf, too_large)
    return number if number.kind is int else TracedNumber(value_of(number, INT64))


def _floor(thing: Any) -> Any:
    number = _number(thing)
    return _int(_on_floats(primitives.floor)(number) if number.kind is float else number)


def _extreme(beats: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    return branch(beats(b, a), lambda: b, lambda: a)


def _smaller(a: Any, b: Any) -> Any:
    return -_larger(-a, -b) if _are_ints(a, b) else _extreme(operator.lt, a, b)


def _larger(a: Any, b: Any) -> Any:
    return TracedNumber.larger(a, b) if _are_ints(a, b) else _extreme(operator.gt, a, b)


def _are_ints(a: Any, b: Any) -> bool:
    return kind_of(a) is kind_of(b) is int


def _any(things: Any, wanted: bool = True) -> Any:
    """Whether the truth of one of `things` is `wanted`."""
    found: Any = False
    for verdict in map(truth if wanted else negation, things):
        if verdict is True:
            return True
        found = found if verdict is False else verdict | found
    return found


def _reducing(builtin: Any, combine: Callable[[Any, Any], Any]) -> tuple[int, Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        items = args[0] if len(args) == 1 and type(args[0]) in (tuple, list) else args
        applies = len(items) > 1 and not kwargs and any(map(_is_traced, items))
        return functools.reduce(combine, items) if applies else builtin(*args, **kwargs)

    return id(builtin), call


def _length(thing: Any) -> Any:
    return thing.shape[0] if isinstance(thing, Tensor) and thing.ndim else len(thing)


def _lifted(builtin: Any, traced: Callable[..., Any]) -> tuple[int, Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        applies = len(args) == 1 and not kwargs and _is_traced(args[0])
        return traced(*args) if applies else builtin(*args, **kwargs)

    return id(builtin), call


# Python insists that these give plain numbers, so they are replaced where they are called.
_BUILTINS = dict(
    [
        (id(print), printing.say),
        _lifted(bool, truth),
        _lifted(int, _int),
        _lifted(float, _on_floats(lambda value: value)),
        _lifted(len, _length),
        _lifted(type, lambda thing: thing.__class__),
        (id(any), lambda things: _any(things)),
        (id(all), lambda things: negation(_any(things, False))),
        _reducing(min, _smaller),
        _reducing(max, _larger),
        _lifted(math.floor, _floor),
        _lifted(math.ceil, lambda thing: -_floor(-thing)),
        *(
            _lifted(getattr(math, name), _on_floats(getattr(primitives, name)))
            for name in ("exp", "sin", "cos", "tanh")
        ),
        _lifted(math.sqrt, _on_floats(primitives.sqrt, lambda number: number < 0)),
        _lifted(math.log, _on_floats(primitives.log, lambda number: number <= 0)),
    ]
)


def capturing(function: Any) -> Any:
    """What to call for `function`, so that its control flow and its printing are traced."""
    if state.trace is None or not state.trace.rewrites:
        return function
    if id(function) in _BUILTINS:
        return _BUILTINS[id(function)]
    kind = type(function)
    if kind is types.FunctionType:
        is_ours = is_library_file(function.__code__.co_filename)
        return function if is_ours else lookup.rewritten(function, sys.modules[__name__])
    if kind is types.MethodType:
        return types.MethodType(capturing(function.__func__), function.__self__)
    if kind is functools.partial:
        return functools.partial(capturing(function.func), *function.args, **function.keywords)
    method = next(
        (vars(base)["__call__"] for base in kind.__mro__ if "__call__" in vars(base)), None
    )
    is_plain = type(method) is types.FunctionType
    return types.MethodType(capturing(method), function) if is_plain else function
