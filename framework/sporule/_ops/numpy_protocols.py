"""NumPy's functions take a Tensor as the array that it holds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sporule._core.state import state
from sporule._core.tensor import Tensor, memory_of
from sporule._ops.spellings import method

# `array + tensor` comes here as one of these ufuncs, and is the tensor's own reflected operator.
_REFLECTED = {
    np.add: "__radd__",
    np.subtract: "__rsub__",
    np.multiply: "__rmul__",
    np.true_divide: "__rtruediv__",
    np.floor_divide: "__rfloordiv__",
    np.remainder: "__rmod__",
    np.power: "__rpow__",
    np.matmul: "__rmatmul__",
    np.bitwise_and: "__rand__",
    np.bitwise_or: "__ror__",
    np.bitwise_xor: "__rxor__",
    np.left_shift: "__rlshift__",
    np.right_shift: "__rrshift__",
    np.equal: "__eq__",
    np.not_equal: "__ne__",
    np.less: "__gt__",
    np.less_equal: "__ge__",
    np.greater: "__lt__",
    np.greater_equal: "__le__",
}
# These would call the tensor's method of the same name, with arguments that only NumPy's has.
_REDUCTIONS = {np.sum, np.prod, np.mean, np.std, np.var, np.any, np.all}
_REDUCTIONS |= {np.max, np.min, np.amax, np.amin}


def _plain(thing: Any) -> Any:
    if type(thing) is tuple:
        return tuple(map(_plain, thing))
    return thing.asnumpy() if isinstance(thing, Tensor) else thing


def _on_arrays(name: str, function: Callable[..., Any], args: Any, options: dict[str, Any]) -> Any:
    result = function(*_plain(args), **{key: _plain(x) for key, x in options.items()})
    given = [x for x in args if isinstance(x, Tensor) and x.is_floating_point()]
    is_recorded = any(tape.knows(memory_of(x)) for tape in state.tapes for x in given)
    if is_recorded and np.asarray(result).dtype.kind not in "biu":
        raise TypeError(
            f"NumPy's '{name}' would cut the gradient that is being taken. Use an op, or call "
            "asnumpy() first if no gradient should pass."
        )
    return result


@method("__array_ufunc__")
def _ufunc(self: Tensor, ufunc: np.ufunc, manner: str, *inputs: Any, **options: Any) -> Any:
    reflected = getattr(self, _REFLECTED.get(ufunc, ""), None)
    left = inputs[0]
    if (
        reflected
        and manner == "__call__"
        and not options
        and isinstance(left, np.ndarray | np.generic)
    ):
        # NumPy makes an array of its own scalar before it compares that.
        is_comparison = not _REFLECTED[ufunc].startswith("__r")
        return reflected(np.asarray(left)[()] if is_comparison and not left.ndim else left)
    return _on_arrays(ufunc.__name__, getattr(ufunc, manner), inputs, options)


@method("__array_function__")
def _function(
    self: Tensor, function: Callable[..., Any], kinds: Any, args: Any, options: dict[str, Any]
) -> Any:
    if function in _REDUCTIONS:
        return _on_arrays(function.__name__, function, args, options)
    return np.empty(0).__array_function__(function, (np.ndarray,), args, options)
