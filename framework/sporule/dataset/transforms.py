"""Transforms for any column. Each can also be called on its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporule._core import check, dtypes, exports
from sporule.dataset._streams import copied, generator
from sporule.dataset._transform_base import _Transform

__all__ = [
    "Compose",
    "Duplicate",
    "OneHot",
    "PadEnd",
    "RandomApply",
    "RandomChoice",
    "Slice",
    "TypeCast",
]
exports.gather_on_demand(
    globals(),
    "sporule.dataset._transforms",
    choices="RandomOrder",
    columns="Concatenate Fill Mask Relational Unique",
)


class Compose(_Transform):
    """Applies functions in turn. A tuple that one gives is the arguments of the next."""

    @check.arguments
    def __init__(self, transforms: tuple[Callable[..., Any], ...]) -> None:
        self.transforms = transforms
        self._is_builtin &= all(getattr(x, "_is_builtin", False) for x in transforms)
        self._is_slow = any(getattr(x, "_is_slow", False) for x in transforms)

    def _chosen(self) -> Sequence[Callable[..., Any]]:
        return self.transforms

    def _apply(self, values: Sequence[Any]) -> Sequence[Any]:
        is_shared = False
        for transform in self._chosen():
            # A user's function may give one array twice, or its own, and the next may write to it.
            result = transform(*(map(copied, values) if is_shared else values))
            is_shared = not getattr(transform, "_is_builtin", False)
            if result is None:
                raise TypeError(f"the transform {transform!r} returned None.")
            values = result if isinstance(result, tuple) else (result,)
        return values

    def __call__(self, *values: Any) -> Any:
        results = self._apply(values)
        return results[0] if len(results) == 1 else tuple(results)


class RandomApply(Compose):
    """Applies the functions with the chance `prob`."""

    @check.arguments
    def __init__(self, transforms: Any, prob: check.Chance = 0.5) -> None:
        super().__init__(transforms)
        self.prob = prob

    def _chosen(self) -> Sequence[Callable[..., Any]]:
        return self.transforms if generator().random() < self.prob else ()


class RandomChoice(Compose):
    """Applies one of the functions."""

    def _chosen(self) -> Sequence[Callable[..., Any]]:
        return [self.transforms[generator().integers(len(self.transforms))]]


class TypeCast(_Transform):
    """Converts to another type."""

    @check.arguments
    def __init__(self, data_type: dtypes.Type) -> None:
        self.data_type = data_type

    def __call__(self, value: Any) -> Any:
        return np.asarray(value).astype(self.data_type.numpy)


class OneHot(_Transform):
    """A row for each label, of its type. With smoothing, the rows are float64."""

    @check.arguments
    def __init__(self, num_classes: check.Count, smoothing_rate: check.Chance = 0.0) -> None:
        self.num_classes, self.smoothing_rate = num_classes, smoothing_rate

    def __call__(self, label: Any) -> Any:
        label, rate = np.asarray(label), self.smoothing_rate
        if label.dtype.kind not in "iu" or ((label < 0) | (label >= self.num_classes)).any():
            raise ValueError(f"For 'OneHot', {label} is no integer in [0, {self.num_classes}).")
        rows = (label.squeeze()[..., None] == np.arange(self.num_classes)).astype(label.dtype)
        return rows * (1 - rate) + rate / self.num_classes if rate else rows


class Slice(_Transform):
    """Takes a slice, an int or a list of ints along each axis. Every axis stays."""

    def __init__(self, *slices: Any) -> None:
        self.slices = [slice(None) if x is None or x is ... or x is True else x for x in slices]

    def __call__(self, value: Any) -> Any:
        for axis, cut in enumerate(self.slices):
            value = np.asarray(value)[
                (*[slice(None)] * axis, [cut] if isinstance(cut, int) else cut)
            ]
        return value


class PadEnd(_Transform):
    """Pads or cuts the end of each axis to a size. None keeps one."""

    def __init__(self, pad_shape: Sequence[int | None], pad_value: Any = None) -> None:
        self.pad_shape, self.pad_value = pad_shape, pad_value

    def __call__(self, value: Any) -> Any:
        kept = np.asarray(value)[tuple(map(slice, self.pad_shape))]
        amounts = [
            (0, (size or own) - own) for size, own in zip(self.pad_shape, kept.shape, strict=True)
        ]
        fill = np.zeros((), kept.dtype) if self.pad_value is None else np.asarray(self.pad_value)
        if kept.dtype.kind in "SU":
            # NumPy would cut the padding to the length of the longest string.
            kept = kept.astype(np.promote_types(kept.dtype, fill.dtype))
        return np.pad(kept, amounts, constant_values=fill)


class Duplicate(_Transform):
    """Gives a column twice."""

    def __call__(self, value: Any) -> Any:
        return value, copied(value) if isinstance(value, dict) else np.array(value)
