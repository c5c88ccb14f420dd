"""The native code that walks a program's steps and shares each among the pool's threads.

A step is a kernel and a count of work items, cut into tasks of `grain` items. Each thread is dealt
a run of tasks, so that it meets the same rows in one step after another, and steals from the others
when its own are done. A step therefore never waits for a thread that holds no task. One with few
tasks leaves the other workers asleep.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.codegen.routines import Routine, address_of
from sporule_compiler.codegen.target import Target
from sporule_runtime.abi import LINE, Control, Frame, Pool, Step, Table, Worker
from sporule_runtime.dtypes import BOOL, INT32
from sporule_runtime.pool import Executor

# A worker then sleeps, and never yields: a busy process on its core would take its whole share.
_WORKER_SPINS = 20_000
_CALLER_SPINS = 40_000
# Some tens of milliseconds, in operations on elements. Taking the GIL may cost five.
_WORK_BETWEEN_POLLS = 1 << 28


def worker_state(pool: Register, thread: Register) -> Register:
    return pool + (thread * LINE + Pool.WORKERS) * 8


def _call_kernel(
    code: Code, step: Register, frame: Register, thread: Register, first: Register, last: Register
) -> None:
    table = code.load(frame, Frame.TABLE)
    scratch = code.load(frame, Frame.ARENA) + thread * code.load(table, Table.SCRATCH_BYTES)
    kernel, block = code.load(step, Step.KERNEL), table + code.load(step, Step.BLOCK) * 8
    code.call_routine(kernel, block, frame, first, last, scratch)


def _work(code: Code, pool: Register, thread: Register) -> None:
    """Claim and run tasks until none is left."""
    threads = code.atomic_load(pool, Pool.ACTIVE)
    with code.loop(0, threads) as distance, code.block(repeat=True) as leave_if:
        worker = worker_state(pool, (thread + distance) % threads)
        tasks = code.atomic_load(worker, Worker.TASKS)
        front, end = tasks >> 32, tasks & 0xFFFFFFFF
        leave_if(front >= end)
        own = distance.equals(0)
        rest = code.select(own, tasks + (1 << 32), tasks - 1)
        with code.when(code.replace(worker, Worker.TASKS, tasks, rest)):
            # Read only now: the step cannot change while one of its tasks is held.
            step, frame = code.load(pool, Pool.STEP), code.load(pool, Pool.FRAME)
            grain = code.load(step, Step.GRAIN)
            first = code.select(own, front, end - 1) * grain
            last = code.lesser(first + grain, code.load(step, Step.ITEMS))
            _call_kernel(code, step, frame, thread, first, last)
            code.atomic("add", pool, Pool.UNFINISHED, -1)


def _announce(code: Code, pool: Register, threads: Register) -> None:
    """Start a new epoch for the first few workers, and wake those of them that sleep."""
    with code.loop(1, threads) as thread:
        worker = worker_state(pool, thread)
        code.atomic("add", worker, Worker.EPOCH, 1)
        asleep = code.atomic_load(worker, Worker.ASLEEP).equals(1)
        with code.when(asleep), code.when(code.replace(worker, Worker.ASLEEP, 1, 0)):
            code.call(code.load(pool, Pool.RELEASE_LOCK), code.load(worker, Worker.LOCK))


def _relax(code: Code, pool: Register, spins: Variable) -> None:
    spins.set(spins.get() + 1)
    with code.either(spins.get() < _CALLER_SPINS) as (briefly, at_length):
        with briefly:
            code.pause()
        with at_length:
            code.call(code.load(pool, Pool.YIELD))


def _share(code: Code, pool: Register, step: Register, frame: Register, tasks: Register) -> None:
    threads = code.lesser(code.load(pool, Pool.THREADS), tasks)
    code.store(pool, Pool.ACTIVE, threads)
    code.store(pool, Pool.STEP, step)
    code.store(pool, Pool.FRAME, frame)
    code.store(pool, Pool.UNFINISHED, tasks)
    with code.loop(0, threads) as thread:
        front, end = tasks * thread // threads, tasks * (thread + 1) // threads
        code.atomic("xchg", worker_state(pool, thread), Worker.TASKS, front << 32 | end)
    _announce(code, pool, threads)
    _work(code, pool, code.constant(0))
    spins = Variable(code.constant(0))
    with code.block(repeat=True) as leave_if:
        leave_if(code.atomic_load(pool, Pool.UNFINISHED).equals(0))
        _relax(code, pool, spins)


def _launch(code: Code, pool: Register, step: Register, frame: Register) -> None:
    items, grain, zero = code.load(step, Step.ITEMS), code.load(step, Step.GRAIN), code.constant(0)
    with code.block() as done_if:
        # A caller that finds the pool busy with another thread's step works alone.
        with code.when(items > grain), code.when(code.replace(pool, Pool.BUSY, 0, 1)):
            _share(code, pool, step, frame, (items + grain - 1) // grain)
            done_if(code.atomic("xchg", pool, Pool.BUSY, 0).equals(1))
        _call_kernel(code, step, frame, zero, zero, items)


def _control(kind: Control, words: Words, position: Variable, work: Variable) -> None:
    code, frame = words.frame.code, words.frame
    match kind:
        case Control.JUMP:
            position.set(words.take())
            work.set(work.get() + words.take())
        case Control.JUMP_UNLESS:
            target = words.take()
            position.set(code.select(code.load(words.address(), 0, BOOL), position.get(), target))
        case Control.COUNT_DOWN:
            target, slot = words.take(), words.take()
            left = code.load(frame, slot)
            position.set(code.select(left > 0, position.get(), target))
            code.store(frame, slot, left - 1)
        case Control.POINT:
            code.store(frame, words.take(), words.address())
        case Control.COPY:
            code.library_call("memmove", words.address(), words.address(), words.take())
        case Control.FAIL:
            code.store(frame, Frame.ERROR, words.take())


def run_steps(code: Code, frame: Register, poll: Callable[[], None]) -> None:
    """Run a program's steps, stopping after one that reports an error.

    A loop calls `poll` now and then. No loop changes the caller's tensors, so it may stop there.
    """
    pool, table = code.load(frame, Frame.POOL), code.load(frame, Frame.TABLE)
    position, work = Variable(code.load(table, Table.FIRST)), Variable(code.constant(0))
    with code.block(repeat=True) as leave_if:
        leave_if(position.get() >= code.load(table, Table.END))
        step = table + (position.get() * len(Step) + len(Table)) * 8
        position.set(position.get() + 1)
        kernel = code.load(step, Step.KERNEL)
        with code.either(kernel >= len(Control)) as (launches, controls):
            with launches, code.when(code.load(step, Step.ITEMS) > 0):
                _launch(code, pool, step, frame)
            with controls:
                for kind in Control:
                    with code.when(kernel.equals(kind)):
                        words = Words.at(table + code.load(step, Step.BLOCK) * 8, frame)
                        _control(kind, words, position, work)
                with code.when(work.get() > _WORK_BETWEEN_POLLS):
                    work.set(0)
                    poll()
        leave_if(code.load(frame, Frame.ERROR).differs(0))


@dataclass(frozen=True)
class Entry(Routine):
    """Leaves at `result` the address of a built-in function of Python, which runs a program.

    Calling it costs a fraction of what ctypes does. Its `self` is the string "address". Its
    arguments are the frame's words from `POOL` to the temporaries, and then objects that have an
    address. It returns 0, or after an error the bytes of the frame's head.
    """

    parameters = ("result",)
    touches_buffers = False

    def emit(self, code: Code, *arguments: Register) -> None:
        inner, (name, objects, count), address = code.new_function("entry", 3)
        code.store(arguments[0], 0, address)
        table = inner.library_call(
            "PyLong_AsSsize_t", inner.load(objects, Frame.TABLE - Frame.POOL)
        )
        slots = inner.load(table, Table.SLOTS)
        frame = inner.stack_words(slots)
        with inner.loop(count + Frame.POOL, slots) as slot:
            inner.store(frame, slot, 0)
        for word in range(Frame.POOL):
            inner.store(frame, word, 0)
        with inner.loop(0, count) as index:
            number, is_holder = (
                Variable(inner.load(objects, index)),
                index > Frame.ARENA + 1 - Frame.POOL,
            )
            with inner.when(is_holder):
                number.set(inner.library_call("PyObject_GetAttr", number.get(), name))
            inner.store(
                frame, index + Frame.POOL, inner.library_call("PyLong_AsSsize_t", number.get())
            )
            with inner.when(is_holder):
                inner.library_call("Py_DecRef", number.get())
        # The C convention ignores an argument too many, and a result that is not used.
        thread_state = Variable(inner.constant(0))
        with inner.when(inner.load(table, Table.KEEPS_GIL).equals(0)):
            thread_state.set(inner.library_call("PyEval_SaveThread", count))

        def poll() -> None:
            """Let Python handle signals, and leave with the exception that a handler raises."""
            inner.library_call("PyEval_RestoreThread", thread_state.get())
            with inner.when(inner.library_call("PyErr_CheckSignals", count).to(INT32).differs(0)):
                inner.builder.ret(inner.constant(0).llvm)
            thread_state.set(inner.library_call("PyEval_SaveThread", count))

        run_steps(inner, frame, poll)
        with inner.when(thread_state.get().differs(0)):
            inner.library_call("PyEval_RestoreThread", thread_state.get())
        with inner.when(inner.load(frame, Frame.ERROR).differs(0)):
            head = inner.library_call(
                "PyBytes_FromStringAndSize", frame, inner.constant(8 * len(Frame))
            )
            inner.builder.ret(head.llvm)
        inner.builder.ret(inner.library_call("PyLong_FromSsize_t", inner.constant(0)).llvm)


@dataclass(frozen=True)
class WorkerLoop(Routine):
    """The loop of a worker thread, which takes tasks, spins briefly and then sleeps.

    Called for thread 0, it closes the pool instead.
    """

    parameters = ("pool", "thread")
    touches_buffers = False

    def emit(self, code: Code, *arguments: Register) -> None:
        pool, thread = arguments
        with code.when(thread.equals(0)):
            code.atomic("xchg", pool, Pool.CLOSED, 1)
            _announce(code, pool, code.load(pool, Pool.THREADS))
        worker = worker_state(pool, thread)
        with code.block(repeat=True) as stop_if:
            epoch = code.atomic_load(worker, Worker.EPOCH)
            stop_if(code.atomic_load(pool, Pool.CLOSED).equals(1))
            _work(code, pool, thread)
            spins = Variable(code.constant(0))
            with code.block(repeat=True) as resume_if:
                resume_if(code.atomic_load(worker, Worker.EPOCH).differs(epoch))
                code.pause()
                spins.set(spins.get() + 1)
                with code.when(spins.get() > _WORKER_SPINS):
                    code.atomic("xchg", worker, Worker.ASLEEP, 1)
                    # Whoever clears the flag decides: if the caller did, it releases the lock.
                    with code.when(code.atomic_load(worker, Worker.EPOCH).differs(epoch)):
                        resume_if(code.replace(worker, Worker.ASLEEP, 1, 0))
                    code.call(code.load(pool, Pool.ACQUIRE_LOCK), code.load(worker, Worker.LOCK), 1)


@functools.cache
def executor_for(target: Target) -> Executor:
    return Executor(address_of(Entry(), target), address_of(WorkerLoop(), target))
