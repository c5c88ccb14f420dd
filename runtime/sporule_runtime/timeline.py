"""Times kernels for the profiler. While it listens, programs run one kernel at a time."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Work:
    """What a launch does. `nbytes` counts each element that it reads or writes once."""

    kind: str
    operators: tuple[str, ...]
    place: str
    shape: tuple[int, ...]
    nbytes: int
    operations: int
    # The compiler's own account of the launch. Launches that look alike are counted together.
    subject: Any = field(compare=False)


class Event(NamedTuple):
    work: Work
    thread: int
    start: float
    seconds: float


listeners: list[list[Event]] = []


def listen(events: list[Event]) -> None:
    ignore(events)
    listeners.append(events)


def ignore(events: list[Event]) -> None:
    listeners[:] = [x for x in listeners if x is not events]


def record(describe: Callable[[], Work], action: Callable[[], object]) -> object:
    start = time.perf_counter()
    result = action()
    seconds = time.perf_counter() - start
    for events in listeners:
        events.append(Event(describe(), threading.get_ident(), start, seconds))
    return result
