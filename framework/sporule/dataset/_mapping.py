"""What `map` does to each row, and who may do it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporule.dataset._seeding import Seeding
from sporule.dataset._stages import Workers
from sporule.dataset._streams import Row, as_column, copied, draws, working_on
from sporule.dataset.transforms import Compose


def picked(values: Sequence[Any], places: list[int]) -> list[Any]:
    """A function's arguments. A column that is named again is copied."""
    return [copied(values[x]) if x in places[:n] else values[x] for n, x in enumerate(places)]


def _is_one_array(results: Sequence[Any]) -> bool:
    """Such a result of our own transforms is shared with nothing, so it needs no copy."""
    if len(results) != 1 or type(array := results[0]) is not np.ndarray:
        return False
    return array.flags.writeable and not array.dtype.hasobject


def _fused(transforms: Sequence[Any]) -> list[Any]:
    steps: list[Any] = []
    for transform in transforms:
        if steps and (both := steps[-1]._fused_with(transform)):
            steps[-1] = both
        else:
            steps.append(transform)
    return steps


def mapping(
    operations: Any,
    inputs: list[int],
    replace: Callable[[Sequence[Any], Sequence[Any]], list[Any]],
    count: int | None,
    forks: bool,
) -> tuple[Callable[[Row, Sequence[int]], Row], Workers]:
    """A function of a row and its entropy, and those among `count` workers who may call it."""
    # Its private members are not in the stub.
    chain: Any = Compose((*operations,) if isinstance(operations, list | tuple) else (operations,))
    if chain._is_builtin:
        chain.transforms = _fused(chain.transforms)
    seeding = Seeding(chain)

    def apply(row: Row, entropy: Sequence[int]) -> Row:
        draws.entropy, draws.generator = entropy, None
        try:
            with working_on(row.origin):
                values = picked(row.values, inputs)
                if not chain._is_builtin:
                    results = seeding.call(entropy, chain._apply, values)
                elif _is_one_array(results := chain._apply(values)):
                    return Row(row.origin, replace(row.values, results))
                return Row(row.origin, replace(row.values, [as_column(x) for x in results]))
        finally:
            draws.entropy = None

    if not chain._is_builtin:
        return apply, seeding.workers(count if forks else 1)
    threads = Workers.threads(count if chain._is_slow else 1)
    return apply, Workers.processes(count if forks else 1) or threads
