"""A step that fetches its own data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sporule._core import check
from sporule._jit.api import JitConfig, jit
from sporule.train._model import DatasetHelper


@check.arguments
def data_sink(
    fn: Callable[..., Any],
    dataset: Any,
    sink_size: check.Count = 1,
    jit_config: JitConfig | None = None,
    input_signature: Any = None,
) -> Callable[[], Any]:
    """A function that calls `fn` on the next `sink_size` batches, and gives the last result.

    The dataset starts again when it ends. With a `jit_config` or a signature, `fn` is compiled.
    """
    batches = DatasetHelper(dataset, True, sink_size)
    step = fn if jit_config is None and input_signature is None else jit(fn, input_signature)

    def run() -> Any:
        is_empty, result = True, None
        for batch in batches:
            is_empty, result = False, step(*batch)
        if is_empty:
            raise ValueError("For 'data_sink', the dataset is empty.")
        return result

    return run
