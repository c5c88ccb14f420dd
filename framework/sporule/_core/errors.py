"""What is done to an error on its way out to the user."""

from __future__ import annotations

import contextlib
import difflib
import functools
import inspect
import os
import types
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

from sporule._core.frames import is_our_file
from sporule._core.state import state
from sporule_compiler.ir.scope import scope

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# What we raise on purpose. Any other error from our code is our fault, and keeps its frames.
_DELIBERATE = (
    ArithmeticError,
    IndexError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest name, or nothing."""
    spellings = {x.lower(): x for x in known if not x.startswith("_")}
    exact = [x for x in spellings if x.replace("_", "") == name.lower().replace("_", "")]
    nearest = exact or difflib.get_close_matches(name.lower(), spellings, 1)
    return f" Did you mean '{spellings[nearest[0]]}'?" if nearest else ""


def bind(
    signature: inspect.Signature, owner: str, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> inspect.BoundArguments:
    try:
        return signature.bind(*args, **kwargs)
    except TypeError as error:
        fault = str(error)
    names = [name for name in signature.parameters if name != "self"]
    is_open = any(x.kind is x.VAR_KEYWORD for x in signature.parameters.values())
    # Python would first miss the argument that a misspelt keyword was meant for.
    unknown = next((name for name in kwargs if name not in names and not is_open), None)
    fault = f"got an unexpected keyword argument {unknown!r}" if unknown else fault
    nearest = suggestion(unknown, names) if unknown else ""
    raise TypeError(f"For '{owner}', {fault}.{nearest} It takes {names}.") from None


def public(name: str, function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """A plain function, with the errors that users get from every other."""

    @functools.wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        try:
            try:
                return function(*args, **kwargs)
            except TypeError:
                bind(inspect.signature(function), name, args, kwargs)
                raise
        except Exception as error:
            hide_frames(error)
            raise

    return call


def is_plain(function: Any) -> bool:
    """Whether a function binds its arguments as Python does, with nothing of ours around it."""
    is_own = inspect.isfunction(function) and not vars(function).keys() & {
        "__wrapped__",
        "_operator",
    }
    return is_own and is_our_file(function.__code__.co_filename)


def _entries(error: BaseException) -> Iterator[types.TracebackType]:
    entry = error.__traceback__
    while entry is not None:
        yield entry
        entry = entry.tb_next


def is_ours(error: BaseException) -> bool:
    """Whether our code raised it, rather than the user's."""
    if "_is_ours" not in vars(error):
        paths = [entry.tb_frame.f_code.co_filename for entry in _entries(error)]
        vars(error)["_is_ours"] = bool(paths) and is_our_file(paths[-1])
    return vars(error)["_is_ours"]


def hide_frames(error: Exception) -> None:
    """Leave only the user's lines in the traceback. A bare `raise` then adds none back."""
    is_fault = is_ours(error) and not isinstance(error, _DELIBERATE)
    if is_fault or os.environ.get("SPORULE_FULL_TRACEBACK", "0") not in ("", "0"):
        return
    kept, inner = None, None
    for entry in reversed(list(_entries(error))):
        code = entry.tb_frame.f_code
        if not is_our_file(code.co_filename):
            # A rewritten function has a frame for each block that it is in. The innermost will do.
            if not (inner and inner.co_name == code.co_name and inner in code.co_consts):
                kept = types.TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
            inner = code
    error.__traceback__ = kept


def amend(error: Exception, sentence: str) -> None:
    """Add a sentence to our message, or a note to the user's, in the place of an earlier one."""
    earlier = vars(error).get("_sentence", "")
    vars(error)["_sentence"] = sentence
    if is_ours(error) and isinstance(error, _DELIBERATE) and [*map(type, error.args)] == [str]:
        error.args = (f"{error.args[0].removesuffix(earlier).rstrip()}\n{sentence}",)
    else:
        notes = getattr(error, "__notes__", [])
        error.__notes__ = [*(note for note in notes if note != earlier), sentence]


def interruptible(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Put this thread's state back after Ctrl-C, which can land where no `finally` does."""

    @functools.wraps(function)
    def guarded(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        saved = [(owner, vars(owner).copy()) for owner in (state, scope)]
        try:
            return function(*args, **kwargs)
        except KeyboardInterrupt as interrupt:
            # A `with` that was cut short would else clean up whenever the traceback is dropped.
            for entry in _entries(interrupt):
                if entry.tb_frame.f_code.co_filename == contextlib.__file__:
                    entry.tb_frame.clear()
            for owner, attributes in saved:
                vars(owner).clear()
                vars(owner).update(attributes)
            raise

    return guarded
