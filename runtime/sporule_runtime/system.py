"""All that differs between Linux, macOS and Windows."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import math
import mmap
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, TypeVar

Lock = TypeVar("Lock", "threading.Lock", "threading.RLock")

_PR_SET_PDEATHSIG = 1


def around_fork(
    before: Callable[[], object], in_parent: Callable[[], object], in_child: Callable[[], object]
) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=before, after_in_parent=in_parent, after_in_child=in_child)


def after_fork(in_child: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=in_child)


def fork_safe(lock: Lock) -> Lock:
    """Make a fork wait for `lock`, so that no child inherits it from a thread that it lacks.

    A fork takes the newest lock first, so make a lock after those that are taken under it.
    """
    around_fork(lock.acquire, lock.release, lock.release)
    return lock


def can_fork() -> bool:
    """Whether work may go to forked children. The next four functions need that.

    macOS has `fork` too, but its own libraries may crash in the child.
    """
    return sys.platform == "linux" and hasattr(os, "fork")


def die_with_parent() -> None:
    """Have the system kill this child when the thread that forked it ends."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def reopen_files() -> None:
    """Get a position of its own in each file that is open for reading.

    A fork shares the positions, so one worker's `seek` would move another's `read`.
    """
    import fcntl

    for number in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            mode = fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE
            if mode == os.O_RDONLY and stat.S_ISREG(os.fstat(number).st_mode):
                with open(f"/proc/self/fd/{number}", "rb", buffering=0) as own:
                    own.seek(os.lseek(number, 0, os.SEEK_CUR))
                    os.dup2(own.fileno(), number, os.get_inheritable(number))


def run_in_background() -> None:
    """Keep a fair share of time, but take no core from another thread by waking up."""
    with contextlib.suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def memory_file(label: str) -> BinaryIO:
    """A file with no name, which the system frees with the last process that holds it."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create(label), "r+b", buffering=0)
    import tempfile

    return tempfile.TemporaryFile(buffering=0)


def yield_processor() -> None:
    if hasattr(os, "sched_yield"):
        os.sched_yield()
    else:
        time.sleep(0)


def native_yield() -> Any:
    """The C function that offers this thread's core to another."""
    if sys.platform == "win32":
        return ctypes.windll.kernel32.SwitchToThread
    return ctypes.CDLL(None).sched_yield


def kill_self() -> None:
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


@contextlib.contextmanager
def deferring_signals() -> Iterator[None]:
    """Handle Ctrl-C and its like after the block, for code that an exception would leave broken."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    found: dict[int, Any] = {number: signal.getsignal(number) for number in signal.valid_signals()}
    handlers = {number: handler for number, handler in found.items() if callable(handler)}
    arrived: list[tuple[int, Any]] = []
    is_over = False

    def note(number: int, frame: Any) -> None:
        # A signal may end the loop that puts the handlers back, and leave this in their place.
        if is_over:
            handlers[number](number, frame)
        else:
            arrived.append((number, frame))

    try:
        for number in handlers:
            signal.signal(number, note)
        yield
    finally:
        is_over = True
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number, frame in arrived:
            handlers[number](number, frame)


@contextlib.contextmanager
def pausing_collector() -> Iterator[None]:
    """For building many objects that live on. The collector would walk them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def cache_home() -> Path:
    usual = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}.get(sys.platform, "~/.cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual))


def others_can_write(path: Path) -> bool:
    """Windows has no such bits: there a folder inherits the access list of the user's profile."""
    if not hasattr(os, "geteuid"):
        return False
    status = path.stat()
    return status.st_uid != os.geteuid() or bool(status.st_mode & (stat.S_IWGRP | stat.S_IWOTH))


def map_zeros(nbytes: int) -> mmap.mmap:
    """Pages that take no memory until they are written, and go back to the system when freed."""
    memory = mmap.mmap(-1, nbytes, access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        # A kernel that was built without huge pages refuses the advice.
        with contextlib.suppress(OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
    return memory


def release_free_memory() -> None:
    """glibc keeps what is freed in the middle of its heap until it is asked for it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))


def second_level_cache_bytes() -> int | None:
    try:
        size = Path("/sys/devices/system/cpu/cpu0/cache/index2/size").read_text()
        return 1024 * int(size.strip().removesuffix("K"))
    except (OSError, ValueError):
        return None


def usable_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def core_quota(root: Path = Path("/")) -> float:
    """How many cores' worth of time Linux's control groups allow this process."""
    quotas = [math.inf]
    for folder in _control_groups(root):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            # With no limit, version 2 says "max" and version 1 says -1.
            with contextlib.suppress(OSError, ValueError):
                words = " ".join((folder / name).read_text() for name in names).split()
                quota, period = map(int, words)
                if quota > 0:
                    quotas.append(quota / period)
    return min(quotas)


def _control_groups(root: Path) -> Iterator[Path]:
    """The folders of this process's groups for processor time, and of the groups around them."""
    try:
        groups, mounts = (
            os.fsdecode((root / "proc/self" / name).read_bytes()).splitlines()
            for name in ("cgroup", "mountinfo")
        )
    except OSError:
        return
    paths = {}
    for _, controllers, path in (line.split(":", 2) for line in groups):
        if not controllers or "cpu" in controllers.split(","):
            paths["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for fields in map(str.split, mounts):
        if own := paths.get(fields[fields.index("-") + 1]):
            # A container's mount starts at its own group, and not at the top.
            top, place = fields[3:5]
            inner = own.relative_to(top) if own.is_relative_to(top) else PurePosixPath()
            yield from (root / place.lstrip("/") / part for part in (inner, *inner.parents))
