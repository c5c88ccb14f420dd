"""Ops that users write by subclassing, in MindSpore's manner."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from sporule._capture.statements import capturing
from sporule._core import trees
from sporule._core.errors import bind
from sporule._core.tensor import Tensor
from sporule._ops.operator import Operator


def prim_attr_register(fn: Callable[..., None]) -> Callable[..., None]:
    """Decorates a Primitive's `__init__`, so that each argument becomes an attribute."""
    signature = inspect.signature(fn)

    @functools.wraps(fn)
    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        bound = bind(signature, type(self).__name__, (self, *args), kwargs)
        bound.apply_defaults()
        for name, value in list(bound.arguments.items())[1:]:
            vars(self)["_name" if name == "name" else name] = value
        fn(self, *args, **kwargs)

    return initialize


class _Inferring(Operator):
    _always_read = ("infer_value", "infer_shape", "infer_dtype", "check_shape", "check_dtype")

    def _ask(self, method: str, inputs: tuple[Any, ...], field: str) -> Any:
        """Call a method, if the subclass has it, on the inputs' shapes or dtypes."""
        described = (getattr(x, field) if isinstance(x, Tensor) else x for x in inputs)
        given = (list(x) if field == "shape" and type(x) is tuple else x for x in described)
        return capturing(getattr(self, method))(*given) if hasattr(self, method) else None

    def _value(self, inputs: tuple[Any, ...]) -> Any:
        method = getattr(self, "infer_value", None)
        if method is None or (result := capturing(method)(*inputs)) is None:
            raise NotImplementedError(
                f"{self.name} has no body. Define '__call__' or 'infer_value' in terms of other "
                "ops, or use ops.Custom."
            )
        return result


class PrimitiveWithCheck(_Inferring):
    """A base for ops. A call runs `check_shape` and `check_dtype`, and then `infer_value`."""

    def __call__(self, *inputs: Any) -> Any:
        self._ask("check_shape", inputs, "shape")
        self._ask("check_dtype", inputs, "dtype")
        return self._value(inputs)


class PrimitiveWithInfer(_Inferring):
    """A base for ops. `infer_value` gives the result, which must be as `infer_shape` and
    `infer_dtype` say.
    """

    def __call__(self, *inputs: Any) -> Any:
        promised = {x: self._ask(f"infer_{x}", inputs, x) for x in ("shape", "dtype")}
        result = self._value(inputs)
        for field, promise in promised.items():
            found = [getattr(x, field) for x in trees.tensors_in(result)]
            if promise is None or not found:
                continue
            each = [promise] if isinstance(result, Tensor) else promise
            if [tuple(x) if field == "shape" else x for x in each] != found:
                raise ValueError(
                    f"For '{self.name}', 'infer_{field}' gave {promise}, but got {found}."
                )
        return result
