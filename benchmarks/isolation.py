"""Runs functions in a process of their own, whose crash or hang is reported like any error."""

import faulthandler
import multiprocessing
import traceback
from concurrent.futures import Future, ProcessPoolExecutor


class Process(ProcessPoolExecutor):
    """A function that takes longer than `patience`, in seconds, prints its stack and is ended."""

    def __init__(self, patience: float) -> None:
        super().__init__(1, multiprocessing.get_context("spawn"))
        self._patience = patience

    def start(self, function, *arguments) -> Future:
        return self.submit(_guarded, self._patience, function, *arguments)


def _guarded(patience, function, *arguments):
    faulthandler.enable()
    # Unlike a signal's handler, this works while a driver's call holds the interpreter.
    faulthandler.dump_traceback_later(patience, exit=True)
    try:
        return function(*arguments)
    except Exception:
        # Some of CUDA's errors cannot be unpickled.
        raise RuntimeError(traceback.format_exc()) from None
    finally:
        faulthandler.cancel_dump_traceback_later()
