# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Transforms for any column. Each can also be called on its own."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import sporule.dataset._transforms.choices
import sporule.dataset._transforms.columns
class Compose:
    """Applies functions in turn. A tuple that one gives is the arguments of the next."""
    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None: ...
    def __call__(self, *values: Any) -> Any: ...
class Concatenate(sporule.dataset._transforms.columns.Concatenate):
    """Joins `prepend`, the columns and `append`, which are all vectors."""
    def __init__(self, axis: SupportsIndex = 0, prepend: Any = None, append: Any = None) -> None: ...
class Duplicate:
    """Gives a column twice."""
    def __call__(self, value: Any) -> Any: ...
class Fill(sporule.dataset._transforms.columns.Fill):
    """Sets every element to `fill_value`."""
    def __init__(self, fill_value: bool | SupportsFloat | str | bytes) -> None: ...
class Mask(sporule.dataset._transforms.columns.Mask):
    """Compares each element with `constant`."""
    def __init__(self, operator: sporule.dataset._transforms.columns.Relational, constant: bool | SupportsFloat | str | bytes, dtype: _DTypeLike = _dtypes.bool_) -> None: ...
class OneHot:
    """A row for each label, of its type. With smoothing, the rows are float64."""
    def __init__(self, num_classes: SupportsIndex, smoothing_rate: SupportsFloat = 0.0) -> None: ...
    def __call__(self, label: Any) -> Any: ...
class PadEnd:
    """Pads or cuts the end of each axis to a size. None keeps one."""
    def __init__(self, pad_shape: Sequence[SupportsIndex | None], pad_value: Any = None) -> None: ...
    def __call__(self, value: Any) -> Any: ...
class RandomApply(Compose):
    """Applies the functions with the chance `prob`."""
    def __init__(self, transforms: Any, prob: SupportsFloat = 0.5) -> None: ...
class RandomChoice(Compose):
    """Applies one of the functions."""
class RandomOrder(sporule.dataset._transforms.choices.RandomOrder):
    """Applies all the functions, in a random order."""
    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None: ...
from sporule.dataset._transforms.columns import Relational as Relational
class Slice:
    """Takes a slice, an int or a list of ints along each axis. Every axis stays."""
    def __init__(self, *slices: Any) -> None: ...
    def __call__(self, value: Any) -> Any: ...
class TypeCast:
    """Converts to another type."""
    def __init__(self, data_type: _DTypeLike) -> None: ...
    def __call__(self, value: Any) -> Any: ...
from sporule.dataset._transforms.columns import Unique as Unique
