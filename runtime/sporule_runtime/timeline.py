"""While something listens, programs run one kernel at a time and report each."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple


class Work(NamedTuple):
    """What a launch does. `nbytes` counts each element that it reads or writes once."""

    kind: str
    operators: tuple[str, ...]
    place: str
    shape: tuple[int, ...]
    nbytes: int
    operations: int


class Event(NamedTuple):
    work: Work
    thread: int
    start: float
    seconds: float


listeners: list[list[Event]] = []


def record(describe: Callable[[], Work], action: Callable[[], object]) -> object:
    start = time.perf_counter()
    result = action()
    seconds = time.perf_counter() - start
    for events in listeners:
        events.append(Event(describe(), threading.get_ident(), start, seconds))
    return result
