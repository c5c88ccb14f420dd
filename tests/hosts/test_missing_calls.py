"""Sporule imports and trains in a Python that has lost what Windows or macOS lacks.

This shows that no such call is used unguarded. It says nothing of code generation or paths there.
"""

import pytest

from tests.fresh_process import run_code

# A name with a dot is an attribute, and may be a pattern. Any other is a module.
_NOT_ON_MACOS = """
    os.sched_?etaffinity os.sched_?etparam os.sched_?etscheduler os.memfd_create os.eventfd*
    os.pidfd_open os.pipe2 os.posix_fadvise os.posix_fallocate os.fdatasync os.getrandom
    os.copy_file_range os.splice os.*xattr os.getres?id os.O_DIRECT os.O_TMPFILE os.O_PATH
    os.O_NOATIME mmap.MADV_*HUGEPAGE mmap.MADV_DO*FORK mmap.MAP_POPULATE signal.SIGRT*
    signal.sigtimedwait signal.sigwaitinfo signal.pidfd_send_signal select.epoll resource.prlimit
    time.CLOCK_BOOTTIME time.pthread_getcpuclockid
"""
_NOT_ON_WINDOWS = f"""
    {_NOT_ON_MACOS} os.register_at_fork os.fork* os.sched_* os.get*uid os.get*gid os.sysconf*
    os.confstr* os.getloadavg os.uname os.nice os.killpg os.setsid os.*statvfs os.*chown os.fchmod
    os.pread* os.pwrite* os.mkfifo os.lockf os.wait3 os.wait4 os.posix_spawn* os.O_NOFOLLOW
    os.O_DIRECTORY os.O_CLOEXEC os.O_NONBLOCK os.WNOHANG signal.SIGKILL signal.SIGHUP
    signal.SIGALRM signal.SIGUSR? signal.SIGCHLD signal.SIGPIPE signal.SIGQUIT signal.SIGSTOP
    signal.alarm signal.?etitimer signal.pause signal.pthread_* signal.siginterrupt mmap.MAP_*
    mmap.PROT_* mmap.MADV_* select.poll time.clock_gettime* fcntl resource pwd grp termios
"""
# Other libraries choose their calls by `sys.platform`, which still says Linux, so they come first.
_PROGRAM = """
    import fnmatch, importlib, os, pkgutil, sys

    import llvmlite.binding, ml_dtypes, networkx, numba, numpy, onnx, scipy.linalg
    import concurrent.futures.thread, logging, multiprocessing, random, subprocess, tempfile

    numba.njit(lambda: 0)()
    for name in sorted(os.environ["MISSING"].split(), key=lambda name: "." not in name):
        home, _, pattern = name.partition(".")
        if pattern:
            module = importlib.import_module(home)
            for attribute in fnmatch.filter(dir(module), pattern):
                delattr(module, attribute)
        else:
            sys.modules[home] = None
    assert not hasattr(os, "sched_getaffinity")
    # It looks for `os.O_TMPFILE` as it is imported.
    importlib.reload(tempfile)

    for package in map(importlib.import_module, ["sporule", "sporule_compiler", "sporule_runtime"]):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(found.name)

    import mindspore as ms
    from tests.hosts import small_program

    ms.set_context(runtime_num_threads=2)
    small_program.gradient_step()
    path = os.path.join(os.environ["SPORULE_CACHE_DIR"], "saved.ckpt")
    ms.save_checkpoint({"x": ms.Tensor([1, 2])}, path)
    assert ms.load_checkpoint(path)["x"].tolist() == [1, 2]
    data = ms.dataset.GeneratorDataset(range(4), "x", num_parallel_workers=2, shuffle=False)
    data = data.map(lambda x: x + 1, num_parallel_workers=2, python_multiprocessing=True)
    assert [x.tolist() for (x,) in data.batch(2)] == [[1, 2], [3, 4]]
    print(ms.stats()["kernels_compiled"])
"""


@pytest.mark.parametrize("missing", [_NOT_ON_WINDOWS, _NOT_ON_MACOS], ids=["windows", "macos"])
def test_every_module_imports_and_a_step_trains(missing, tmp_path):
    cold, warm = (
        int(run_code(_PROGRAM, MISSING=missing, SPORULE_CACHE_DIR=tmp_path)) for _ in "12"
    )
    assert cold > 0 and warm == 0
