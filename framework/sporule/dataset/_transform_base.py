"""The base class of the transforms, and the handling of arguments that they share."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, Self

from sporule._core import check
from sporule._core.check import NotNegative, Real
from sporule.dataset._pictures import size_of
from sporule.dataset._streams import map_with_same_seed

_Reals = tuple[Real, ...]
_Range = NotNegative | _Reals


class _Transform:
    # Whether threads may share it, and whether that pays.
    _is_builtin, _is_slow = True, False
    # Whether a result depends on the earlier calls.
    _remembers = False

    def __init_subclass__(cls) -> None:
        cls._is_builtin = cls.__module__.startswith("sporule.")

    def _fused_with(self, following: Any) -> _Transform | None:
        """A quicker transform that gives what this and then `following` would, if there is one."""
        return None

    @check.arguments
    def device(self, device_target: Literal["CPU"] = "CPU") -> Self:
        """Transforms run on the CPU, and any other device is refused."""
        return self


def _pair(name: str, given: Any) -> tuple[Any, Any]:
    pair = given if isinstance(given, tuple) else (given, given)
    return pair if len(pair) == 2 else check.refuse(name, "a number or a pair", given)


def _ordered(name: str, given: Any, least: float = -math.inf) -> Any:
    low, high = _pair(name, given)
    if not least <= low <= high:
        check.refuse(name, f"a range from low to high, within [{least}, inf)", given)
    return low, high


def _spread(given: _Range, middle: float, least: float = -math.inf) -> _Reals:
    return given if isinstance(given, tuple) else (max(middle - given, least), middle + given)


def _same_for_all_images(call: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """Lets a random transform take several columns, such as an image and its mask."""

    @functools.wraps(call)
    def each(self: Any, image: Any, *others: Any) -> Any:
        if not others:
            return call(self, image)
        if len(set(sizes := [size_of(x) for x in (image, *others)])) > 1:
            raise ValueError(f"For '{type(self).__name__}', the sizes {sizes} must be the same.")
        return map_with_same_seed(functools.partial(call, self), (image, *others))

    return each


def _within(low: float, high: float) -> check.Limit:
    return check.Limit(f"in [{low}, {high}]", lambda number: low <= number <= high)
