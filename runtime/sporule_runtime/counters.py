"""Process-wide counts of traces, compiles, fallbacks and launches."""

import threading

from sporule_runtime import system

_counts = dict.fromkeys(
    ("graphs_traced", "kernels_compiled", "eager_fallbacks", "cuda_launches"), 0
)
_lock = system.fork_safe(threading.Lock())


def count(name: str, times: int = 1) -> None:
    with _lock:
        _counts[name] += times


def stats() -> dict[str, int]:
    """Count what this process has done so far.

    `graphs_traced` counts traces of a Cell or of a `jit` function, `kernels_compiled` the kernels
    that were not in the cache, `eager_fallbacks` the calls that ran eagerly because they could
    not be captured, and `cuda_launches` the kernels launched on a GPU or on its simulator.
    """
    return dict(_counts)
