"""Starts and ends a child process, and parts it from what it should not share with its parent."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable

from sporule import context
from sporule.dataset import _pictures
from sporule_runtime import system


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


class Child:
    """A forked process that calls `run`. The system kills it if the thread that made it ends."""

    def __init__(self, run: Callable[[], None]) -> None:
        parent = os.getpid()
        self._ending: str | None = None
        if "cv2" in sys.modules:
            # Turns off its threads, for which the child would wait in vain.
            _pictures.opencv()
        # Or the child would print its copy of what is waiting.
        flush_output()
        # The parent's handlers must not run in the child.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self._process = os.fork()
            if not self._process:
                _live(parent, run)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def ending(self, waits: bool = False) -> str | None:
        """How the process ended, or None if it runs."""
        if self._ending is None:
            try:
                process, status = os.waitpid(self._process, 0 if waits else os.WNOHANG)
            except ChildProcessError:  # The program collects its children itself.
                self._ending = "ended"
            else:
                self._ending = _described(os.waitstatus_to_exitcode(status)) if process else None
        return self._ending

    def kill(self) -> None:
        if self.ending() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._process, signal.SIGKILL)


def _described(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    hint = ". Memory may have run out" if -code == signal.SIGKILL else ""
    return f"was ended by signal {-code} ({signal.strsignal(-code)}){hint}"


def _live(parent: int, run: Callable[[], None]) -> None:
    """The whole life of the child, which must never return to its parent's code."""
    status = 1
    try:
        # The parent's garbage is the parent's to finalize, and walking it would copy its pages.
        gc.freeze()
        system.die_with_parent()
        if os.getppid() == parent:
            _reset_signals()
            system.reopen_files()
            # CUDA does not work in a forked child.
            context.set_context(device_target="CPU", runtime_num_threads=1)
            # A lower priority would starve it, since ranks spin while they wait for each other.
            system.run_in_background()
            run()
        status = 0
    except SystemExit as error:
        status = error.code if isinstance(error.code, int) else int(error.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        flush_output()
        os._exit(status)


def _reset_signals() -> None:
    signal.set_wakeup_fd(-1)
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    # A terminal sends Ctrl-C to every process, and the parent decides what follows.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
