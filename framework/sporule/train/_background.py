"""Saves that finish while the program goes on."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path

from sporule import log

# By process, because a forked child has none of its parent's threads.
_saves: dict[int, list[tuple[Path, Future[None]]]] = {}


def _own() -> list[tuple[Path, Future[None]]]:
    return _saves.setdefault(os.getpid(), [])


def start(path: Path, write: Callable[[], None]) -> None:
    if not threading.main_thread().is_alive():
        # The program is ending, and would not wait for a new thread.
        return write()
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            write()
            outcome.set_result(None)
        except BaseException as error:
            # Now, since the program may never come back to ask.
            log.error("The checkpoint %r was not saved: %r", str(path), error)
            outcome.set_exception(error)

    # Python waits at exit for a thread that is no daemon.
    threading.Thread(target=run, name="sporule-save", daemon=False).start()
    _own().append((path, outcome))


@contextlib.contextmanager
def after_earlier_saves() -> Iterator[None]:
    """Wait for them. Their failure is raised after the block, so that it costs no further save."""
    earlier = [(save, save[1].exception()) for save in list(_own())]
    yield
    for save, error in earlier:
        # Another thread may have been waiting too.
        with contextlib.suppress(ValueError):
            _own().remove(save)
        if error is not None:
            error.add_note(f"The checkpoint {str(save[0])!r} was being saved in the background.")
            raise error


def finish() -> None:
    with after_earlier_saves():
        pass
