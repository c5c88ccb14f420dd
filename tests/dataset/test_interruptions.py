"""Passes under Ctrl-C, forks and exits. Each case has a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="It needs fork and POSIX signals.")

HEADER = """
import os, signal, sys, threading, time
import numpy as np
from sporule import dataset
from sporule.dataset import vision

lost, entered, go = [], threading.Event(), threading.Event()
sys.unraisablehook = lost.append
signal.signal(signal.SIGINT, signal.default_int_handler)

def passing(data):
    return data.create_tuple_iterator(output_numpy=True)

def values(rows):
    return [int(x) for (x,) in rows]

def stalling():
    yield 0
    entered.set()
    go.wait()
    yield from (1, 2)

def interrupt_soon():
    main = threading.get_ident()
    threading.Timer(0.2, signal.pthread_kill, [main, signal.SIGINT]).start()

def in_child(function):
    if not (child := os.fork()):
        signal.alarm(30)
        os._exit(0 if function() else 1)
    assert os.waitpid(child, 0)[1] == 0
"""


def run(source):
    program = HEADER + textwrap.dedent(source) + "assert not lost, lost[0]"
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr


def test_ctrl_c_at_any_moment_arrives_and_spoils_no_pass():
    run("""
    data = dataset.NumpySlicesDataset(np.arange(6), "x", shuffle=False).map(lambda x: x)
    once = dataset.GeneratorDataset(iter(range(30)), "x")
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for delay in np.linspace(1e-5, 2e-3, 400):
        try:
            signal.setitimer(signal.ITIMER_REAL, delay)
            while not lost:
                next(passing(data)), values(passing(once)), data.output_shapes()
        except KeyboardInterrupt:
            pass
        assert values(passing(data)) == list(range(6))
    assert values(passing(once)) == list(range(30))
    """)


@pytest.mark.parametrize("action", ["next(rows)", "del rows; passing(data)", "len(data)"])
def test_ctrl_c_does_not_wait_for_a_stalled_source(action):
    run(f"""
    data = dataset.GeneratorDataset(stalling(), "x")
    next(rows := passing(data))
    entered.wait()
    try:
        interrupt_soon()
        {action}
        sys.exit("not interrupted")
    except KeyboardInterrupt:
        assert values(passing(dataset.GeneratorDataset([7], "x"))) == [7]
    go.set()
    assert values(passing(data)) == [0, 1, 2]
    """)


def test_a_break_waits_until_the_source_is_let_go():
    run("""
    for row in passing(dataset.GeneratorDataset(stalling, "x")):
        entered.wait()
        threading.Timer(0.2, go.set).start()
        break
    assert go.is_set()
    """)


def test_a_child_goes_on_with_its_parents_pass():
    run("""
    data = dataset.NumpySlicesDataset(np.arange(100), "x")
    rows = passing(data)
    rest = sorted(set(range(100)) - {int(next(rows)[0])})
    in_child(lambda: sorted(values(rows)) == rest and len(values(passing(data))) == 100)
    assert sorted(values(rows)) == rest
    """)


def test_a_fork_waits_for_the_row_in_hand():
    run("""
    lock = threading.Lock()

    def slow(x):
        with lock:
            time.sleep(0.05)
        return x

    data = dataset.GeneratorDataset(iter(range(8)), "x").map(slow)
    next(rows := passing(data))
    in_child(lambda: values(rows) == list(range(1, 8)))
    """)


def test_a_child_is_told_of_an_iterator_that_was_in_use():
    run("""
    data = dataset.GeneratorDataset(stalling(), "x")
    next(rows := passing(data))
    entered.wait()

    dataset._prefetch.PATIENCE_SECONDS = 0.1

    def is_refused():
        global rows
        del rows
        try:
            values(passing(data))
        except RuntimeError as error:
            return "in use at a fork" in str(error)

    in_child(is_refused)
    go.set()
    assert values(rows) == [1, 2]
    """)


def test_a_fork_and_the_exit_may_find_opencv_at_work():
    run("""
    resize, image = vision.Resize(1500, vision.Inter.CUBIC), np.zeros((500, 500, 3), np.uint8)
    rows = passing(dataset.GeneratorDataset([image], "x").repeat().map([resize, np.max]))
    for _ in range(5):
        next(rows)
        in_child(lambda: resize(image).shape == (1500, 1500, 3))
    """)


WITH_WORKERS = """
class Stalling:
    def __len__(self):
        return 8

    def __getitem__(self, position):
        while position > 1:
            time.sleep(100)
        return os.getpid()

rows = passing(dataset.GeneratorDataset(Stalling(), "x", num_parallel_workers=2, shuffle=False))
print(int(next(rows)[0]), int(next(rows)[0]), flush=True)
"""
INTERRUPTED = """
try:
    threading.Timer(0.2, os.killpg, [0, signal.SIGINT]).start()
    next(rows)
except KeyboardInterrupt:
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join()
    try:
        os.wait()
    except ChildProcessError:
        print("none is left")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has worker processes.")
@pytest.mark.parametrize(
    ("ending", "status", "output"),
    [("", 0, ""), ("os.kill(os.getpid(), 9)", -9, ""), (INTERRUPTED, 0, "none is left")],
    ids=["exit", "killed", "ctrl-c"],
)
def test_stalled_workers_end_with_their_parent_or_its_pass(ending, status, output):
    # A worker that lived on would keep the pipes open, and so this call from returning.
    done = subprocess.run(
        [sys.executable, "-c", HEADER + WITH_WORKERS + ending],
        capture_output=True,
        text=True,
        timeout=60,
        start_new_session=True,
    )
    workers, _, rest = done.stdout.partition("\n")
    assert (done.returncode, done.stderr, rest.strip()) == (status, "", output)
    assert len(set(workers.split())) == 2


def test_a_child_goes_on_with_a_pass_that_has_workers():
    run("""
    rows = passing(dataset.GeneratorDataset(range(99), "x", num_parallel_workers=2, shuffle=False))
    next(rows)
    in_child(lambda: values(rows) == list(range(1, 99)))
    assert values(rows) == list(range(1, 99))
    """)


def test_ctrl_c_at_any_moment_leaves_no_worker():
    run("""
    data = dataset.GeneratorDataset(range(6), "x", num_parallel_workers=2, shuffle=False)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for delay in np.linspace(1e-5, 5e-2, 30):
        try:
            signal.setitimer(signal.ITIMER_REAL, delay)
            while not lost:
                next(passing(data)), values(passing(data))
        except KeyboardInterrupt:
            pass
    assert values(passing(data)) == list(range(6))
    try:
        sys.exit(f"{os.waitpid(-1, os.WNOHANG)} is left")
    except ChildProcessError:
        pass
    """)
