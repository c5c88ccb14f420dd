"""The process's one pool of worker threads."""

from __future__ import annotations

import ctypes
import functools
import math
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from sporule_runtime import system
from sporule_runtime.abi import LINE, Pool, Worker

MOST_THREADS = 512
WORKER = "sporule-worker"
_METH_FASTCALL = 0x80


class Executor(NamedTuple):
    """The addresses of the native code that runs a program's steps, which the compiler makes."""

    # Gives a built-in function of Python that runs a program.
    entry: int
    # The loop that each worker thread runs.
    worker_loop: int


def _callable(address: int, arguments: int) -> Callable[..., int]:
    """Calls release the GIL. The first two arguments are Numba's pointers for results."""
    return ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * (2 + arguments))(address)


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@functools.cache
def _entry(address: int) -> Callable[..., Any]:
    """The built-in function, made from a `PyMethodDef` that is never freed."""
    function, name = ctypes.c_int64(), sys.intern("address")
    _callable(address, 1)(ctypes.byref(ctypes.c_int64()), None, ctypes.byref(function))
    definition = _permanent_words(5)
    definition[:] = ctypes.addressof(definition) + 32, function.value, _METH_FASTCALL, 0, ord("r")
    kind = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    return kind(("PyCFunction_NewEx", ctypes.pythonapi))(definition, name, None)


def _permanent_words(count: int) -> Any:
    allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)
    return (ctypes.c_int64 * count).from_address(
        allocate(("PyMem_RawCalloc", ctypes.pythonapi))(count, 8)
    )


class ThreadPool:
    """The caller and `threads - 1` workers, which live in native code and never hold the GIL."""

    def __init__(self, threads: int, executor: Executor) -> None:
        self.threads = threads
        self.run = _entry(executor.entry)
        self._worker_loop = _callable(executor.worker_loop, 2)
        # Python's own locks serve as semaphores that native code can wait on. The shared words are
        # never freed, because a worker may outlive the interpreter's objects.
        python, words = ctypes.pythonapi, _permanent_words(Pool.WORKERS + threads * LINE)
        new_lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", python))
        self.address = ctypes.addressof(words)
        words[Pool.THREADS] = words[Pool.ACTIVE] = threads
        words[Pool.ACQUIRE_LOCK] = _address(python.PyThread_acquire_lock)
        words[Pool.RELEASE_LOCK] = _address(python.PyThread_release_lock)
        words[Pool.YIELD] = _address(system.native_yield())
        for thread in range(1, threads):
            lock = words[Pool.WORKERS + thread * LINE + Worker.LOCK] = new_lock()
            python.PyThread_acquire_lock(ctypes.c_void_p(lock), 1)
            threading.Thread(target=self._enter, args=(thread,), name=WORKER, daemon=True).start()

    def _enter(self, thread: int) -> None:
        result = ctypes.c_int64()
        self._worker_loop(ctypes.addressof(result), None, self.address, thread)

    def close(self) -> None:
        """End the workers. A call that is under way finishes on its own thread."""
        self._enter(0)


def default_threads() -> int:
    """One thread for each core, unless a container's quota or `OMP_NUM_THREADS` allows fewer."""
    # OpenMP's variable has one count for each level of nesting.
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    limit = int(asked) if asked.isdecimal() and int(asked) else math.inf
    # Workers spin, so a share of a core would be used up early and stall every step.
    return max(int(min(len(system.usable_cores()), system.core_quota(), limit)), 1)


_threads = min(default_threads(), MOST_THREADS)
_is_chosen = False
# The pool, once it has been started.
running: ThreadPool | None = None
_lock = threading.Lock()


def start(executor: Executor) -> ThreadPool:
    global running
    with _lock, system.deferring_signals():
        running = running or ThreadPool(_threads, executor)
        return running


def thread_count() -> int:
    return _threads


def limit_threads(threads: int) -> None:
    """Lower the default count. One that has been chosen stays."""
    if not _is_chosen:
        set_thread_count(min(threads, _threads))


def set_thread_count(threads: int) -> None:
    global _threads, running, _is_chosen
    with _lock:
        _is_chosen = True
        if threads != _threads and running is not None:
            running.close()
            running = None
        _threads = threads


def _forget() -> None:
    """A forked child has none of its parent's threads."""
    global running, _lock
    running, _lock = None, threading.Lock()


system.after_fork(_forget)
