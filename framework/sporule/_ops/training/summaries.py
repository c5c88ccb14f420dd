"""Ops that hand a tensor from inside a network to the next `SummaryRecord.record`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._ops.operator import Operator
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.regions import Driver, HostCall, Runner
from sporule_compiler.primitives import stop_gradient
from sporule_runtime.dtypes import ANY

# The latest value of each kind and name.
_unrecorded: dict[tuple[str, str], NDArray[Any]] = {}


class _Keep(Driver):
    is_effect = True

    def __init__(self, kind: str, name: str) -> None:
        self.key = kind, name

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        _unrecorded[self.key] = np.array(runner.read(tensors[0]))
        return []


class _Summary(Operator, dtypes=ANY):
    _kind: ClassVar[str]
    _follows_precision = False

    def compute(self, name: str, value: Value) -> None:
        if not name:
            check.refuse("name", "a text that is not empty", repr(name))
        if self._kind == "scalar":
            value = check.scalar("value", value)
        elif self._kind == "image":
            check.rank("value", value, 4, 4)
        HostCall((), _Keep(self._kind, name)).apply(stop_gradient(value))


class ScalarSummary(_Summary):
    """Records one number under a name."""

    _kind = "scalar"


class HistogramSummary(_Summary):
    """Records the histogram of a tensor under a name."""

    _kind = "histogram"


class ImageSummary(_Summary):
    """Records a batch of images, (count, channels, height, width), under a name."""

    _kind = "image"


class TensorSummary(_Summary):
    """Records all of a tensor's values under a name."""

    _kind = "tensor"
