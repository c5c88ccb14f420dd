"""The memory of the current device: how much is in use, and giving back what is not.

On the CPU, the counts cover tensors of 4 KiB or more and the temporaries of graphs.
"""

import re
from typing import Literal

from sporule import context
from sporule._core import check, exports
from sporule._core.state import process, settings
from sporule_runtime import blocks

__all__ = [
    "empty_cache",
    "launch_blocking",
    "max_memory_allocated",
    "max_memory_reserved",
    "memory_allocated",
    "memory_reserved",
    "memory_stats",
    "reset_max_memory_allocated",
    "reset_max_memory_reserved",
    "reset_peak_memory_stats",
    "set_memory",
    "synchronize",
]


def _usage() -> blocks.Usage:
    return (process.options.device or blocks.pool).usage()


def empty_cache() -> None:
    """Give the memory that no tensor uses back to the system."""
    blocks.pool.empty()
    blocks.unread.empty()
    if process.options.device:
        process.options.device.empty()


def memory_allocated() -> int:
    """The bytes that are in use."""
    return _usage().allocated


def memory_reserved() -> int:
    """The bytes that are in use or kept for reuse."""
    return _usage().reserved


def max_memory_allocated() -> int:
    """The peak of `memory_allocated`."""
    return _usage().most_allocated


def max_memory_reserved() -> int:
    """The peak of `memory_reserved`."""
    return _usage().most_reserved


def memory_stats() -> dict[str, int]:
    """All the counts, in bytes."""
    usage = _usage()
    return {
        "total_reserved_memory": usage.reserved,
        "total_allocated_memory": usage.allocated,
        "total_idle_memory": usage.idle,
        "max_reserved_memory": usage.most_reserved,
        "max_allocated_memory": usage.most_allocated,
    }


def reset_peak_memory_stats() -> None:
    """Start both peaks again from the present counts."""
    _usage().reset_peaks()


def reset_max_memory_allocated() -> None:
    """Start the peak of `memory_allocated` again."""
    _usage().most_allocated = memory_allocated()


def reset_max_memory_reserved() -> None:
    """Start the peak of `memory_reserved` again."""
    _usage().most_reserved = memory_reserved()


def synchronize() -> None:
    """Wait for the GPU's queued work, and raise its error if it failed. The CPU queues none."""
    if process.options.device:
        process.options.device.wait()


def launch_blocking() -> None:
    """Set the context's `pynative_synchronize`, so that on a GPU a bad index raises at its call."""
    context.set_context(pynative_synchronize=True)


@check.arguments
def set_memory(
    init_size: str = "2GB",
    increase_size: str = "2GB",
    max_size: str = "1024GB",
    optimize_level: Literal["O0", "O1"] = "O0",
    huge_page_reserve_size: str = "0GB",
) -> None:
    """Set the context's sizes of memory. They limit nothing: memory is taken as it is needed."""
    sizes = {"init": init_size, "increase": increase_size, "max": max_size}
    for name, size in (sizes | {"huge_page_reserve": huge_page_reserve_size}).items():
        if not re.fullmatch(r"\d+(\.\d+)?GB", size):
            check.refuse(f"{name}_size", "a size such as '2GB'", repr(size))
    settings.update(max_device_memory=max_size, mempool_block_size=increase_size)


__getattr__ = exports.absent(__name__)
