"""Function transforms in the form of Cells."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._transforms.derivatives import jvp, vjp
from sporule._transforms.gradients import GradOperation
from sporule.nn._cell import Cell


class Jvp(Cell):
    """Takes the inputs of `fn` and then their tangents. Gives its outputs and theirs."""

    def __init__(self, fn: Any) -> None:
        super().__init__(auto_prefix=False)
        self.fn = fn

    def construct(self, *args: Any) -> Any:
        return jvp(self.fn, args[:-1], args[-1])


class Vjp(Cell):
    """Takes the inputs of `fn` and then its seeds. Gives its outputs and the inputs' gradients."""

    def __init__(self, fn: Any) -> None:
        super().__init__(auto_prefix=False)
        self.fn = fn

    def construct(self, *args: Any) -> Any:
        result, pull_back = vjp(self.fn, *args[:-1])
        grads = pull_back(args[-1])
        return result, grads[0] if len(grads) == 1 else grads


class ForwardValueAndGrad(Cell):
    """The outputs of `network`, and the gradients that `GradOperation` gives with these flags."""

    @check.arguments
    def __init__(
        self,
        network: Any,
        weights: Any = None,
        get_all: bool = False,
        get_by_list: bool = False,
        sens_param: bool = False,
    ) -> None:
        super().__init__(auto_prefix=False)
        self.network = network
        self._gradient = GradOperation(get_all, get_by_list, sens_param)(network, weights)
        self._gradient.with_value = True

    def construct(self, *inputs: Any) -> Any:
        return self._gradient(*inputs)
