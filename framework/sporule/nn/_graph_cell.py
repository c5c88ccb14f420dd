"""The Cell that runs a graph from a file."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

from sporule._core import check, dtypes, trees
from sporule._core.parameter import Parameter, ParameterTuple
from sporule._core.state import Unguarded
from sporule._core.tensor import Declaration, Tensor
from sporule._jit.cache import GraphCache
from sporule._jit.calls import call_compiled
from sporule.nn._cell import Cell


class _Graph(Unguarded):
    """What a GraphCell needs of a graph. The reader of files, on a higher floor, provides it."""

    _weights: tuple[Parameter, ...]
    # The shape and dtype of each input that is a tensor.
    _declarations: tuple[Declaration | None, ...]

    def _run(self, weights: Sequence[Parameter], inputs: Sequence[Any]) -> Any:
        raise NotImplementedError


def _dynamic_inputs(graph: _Graph) -> dict[int | str, Any]:
    """The inputs that have dynamic axes, as `set_inputs` takes them."""
    return {
        position: Tensor(shape=x.shape, dtype=dtypes.recognize(x.dtype))
        for position, x in enumerate(graph._declarations)
        if x is not None and x.shape is not None and None in x.shape
    }


class GraphCell(Cell):
    """Runs a graph that `mindspore.load` has read, and owns a copy of its Parameters.

    It is compiled in either mode. Its inputs must have the dtypes and shapes that the graph was
    exported for, apart from the dynamic axes.

    Args:
        graph: What `mindspore.load` returned.
        params_init: Other values for some Parameters, by name. Unknown names are ignored.
        obf_random_seed: It must be None, because MindSpore no longer obfuscates graphs.
    """

    def __init__(
        self,
        graph: Any,
        params_init: dict[str, Tensor] | None = None,
        obf_random_seed: None = None,
    ) -> None:
        super().__init__()
        if obf_random_seed is not None:
            raise NotImplementedError("For 'GraphCell', obfuscated graphs are not supported.")
        if not isinstance(graph, _Graph):
            found = check.describe(graph)
            raise TypeError(f"For 'GraphCell', 'graph' must come from 'load', but got {found}.")
        given = {} if params_init is None else params_init
        if not isinstance(given, dict) or not all(
            isinstance(name, str) and isinstance(x, Tensor) for name, x in given.items()
        ):
            found = check.describe(given)
            raise TypeError(
                f"For 'GraphCell', 'params_init' must map names to Tensors, but got {found}."
            )
        self.weights = ParameterTuple(weight.clone() for weight in graph._weights)
        for weight in self.weights:
            if weight.name in given:
                weight.set_data(given[weight.name])
        # With these weights in place of the file's, so that those can be freed.
        self.graph = copy.copy(graph)
        self.graph._weights = self.weights
        self._declared_inputs = _dynamic_inputs(graph) or None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if None not in self.graph._declarations:
            # A file holds no nested inputs, and has any other argument as a constant.
            args = tuple(trees.tensors_in(args))
        return super().__call__(*args, **kwargs)

    def construct(self, *inputs: Any) -> Any:
        declarations = self.graph._declarations
        if len(inputs) != len(declarations):
            raise TypeError(
                f"For 'GraphCell', the graph takes {len(declarations)} Tensor(s), "
                f"but got {len(inputs)}."
            )
        traces, arguments = GraphCache.of(self), (self, *inputs)
        return call_compiled(traces, GraphCell._run, arguments, {}, self._declared_inputs, 1)

    def _run(self, *inputs: Any) -> Any:
        return self.graph._run(self.weights, inputs)
