"""The native code that walks a program's steps and shares each among the pool's threads.

A step is a kernel and a count of work items, cut into tasks of `grain` items. Each thread is dealt
a run of tasks, so that it meets the same rows in one step after another, and steals from the others
when its own are done. A step therefore never waits for a thread that holds no task.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, auto

from sporule_runtime.code import Code, Register, Variable
from sporule_runtime.native import Routine

# Words written by different threads are kept this far apart, two cache lines.
LINE = 16
_WORKER_SPINS = 4_000
_WORKER_YIELDS = 1_000
_CALLER_SPINS = 40_000


class Frame(IntEnum):
    """The words that differ from call to call. The addresses of a program's buffers follow."""

    RESULT = 0
    ERROR = auto()
    CULPRIT = auto()
    POOL = auto()
    TABLE = auto()
    ARENA = auto()


class Table(IntEnum):
    """The words at the start of a program's table. A row of `Step` words follows for each step."""

    STEPS = 0
    SCRATCH_BYTES = auto()


class Step(IntEnum):
    KERNEL = 0
    BLOCK = auto()
    ITEMS = auto()
    GRAIN = auto()


class Pool(IntEnum):
    """The words that a pool's threads share. A line of `Seat` words follows for each thread."""

    THREADS = 0
    ACQUIRE_LOCK = auto()
    RELEASE_LOCK = auto()
    YIELD = auto()
    CLOSED = auto()
    EPOCH = LINE
    STEP = auto()
    FRAME = auto()
    UNFINISHED = 2 * LINE
    BUSY = 3 * LINE
    SEATS = 4 * LINE


class Seat(IntEnum):
    # The next unclaimed task in the high half, and the end of the run in the low half.
    TASKS = 0
    ASLEEP = auto()
    LOCK = auto()


class Words:
    """Reads a kernel's arguments in turn."""

    def __init__(self, words: Iterable[Register], frame: Register) -> None:
        self._words, self.frame = iter(words), frame

    @staticmethod
    def at(block: Register, frame: Register) -> "Words":
        return Words((block.code.load(block, index) for index in itertools.count()), frame)

    def take(self) -> Register:
        return next(self._words)

    def address(self) -> Register:
        """A buffer is two words: its slot in the frame, and an offset in bytes."""
        return self.frame.code.load(self.frame, self.take()) + self.take()


class Kernel(Routine):
    """A routine that does items `first` to `last` of a step.

    `block` holds the step's fixed arguments, and `scratch` is the calling thread's own memory.
    """

    parameters = ("block", "frame", "first", "last", "scratch")


def _seat(pool: Register, thread: Register) -> Register:
    return pool + (thread * LINE + Pool.SEATS) * 8


def _call_kernel(
    code: Code, step: Register, frame: Register, thread: Register, first: Register, last: Register
) -> None:
    scratch_bytes = code.load(code.load(frame, Frame.TABLE), Table.SCRATCH_BYTES)
    scratch = code.load(frame, Frame.ARENA) + thread * scratch_bytes
    kernel, block = code.load(step, Step.KERNEL), code.load(step, Step.BLOCK)
    code.call_routine(kernel, block, frame, first, last, scratch)


def _work(code: Code, pool: Register, thread: Register) -> None:
    """Claim and run tasks until none is left."""
    threads = code.load(pool, Pool.THREADS)
    with code.loop(0, threads) as distance, code.block(repeat=True) as leave_if:
        seat = _seat(pool, (thread + distance) % threads)
        tasks = code.atomic_load(seat, Seat.TASKS)
        front, end = tasks >> 32, tasks & 0xFFFFFFFF
        leave_if(front >= end)
        own = distance.equals(0)
        rest = code.select(own, tasks + (1 << 32), tasks - 1)
        with code.when(code.replace(seat, Seat.TASKS, tasks, rest)):
            # Read only now: the step cannot change while one of its tasks is held.
            step, frame = code.load(pool, Pool.STEP), code.load(pool, Pool.FRAME)
            grain = code.load(step, Step.GRAIN)
            first = code.select(own, front, end - 1) * grain
            last = code.lesser(first + grain, code.load(step, Step.ITEMS))
            _call_kernel(code, step, frame, thread, first, last)
            code.atomic("add", pool, Pool.UNFINISHED, -1)


def _announce(code: Code, pool: Register) -> None:
    """Start a new epoch, and wake the workers that sleep."""
    code.atomic("add", pool, Pool.EPOCH, 1)
    with code.loop(1, code.load(pool, Pool.THREADS)) as thread:
        seat = _seat(pool, thread)
        asleep = code.atomic_load(seat, Seat.ASLEEP).equals(1)
        with code.when(asleep), code.when(code.replace(seat, Seat.ASLEEP, 1, 0)):
            code.call(code.load(pool, Pool.RELEASE_LOCK), code.load(seat, Seat.LOCK))


def _relax(code: Code, pool: Register, spins: Variable, patience: int) -> None:
    spins.set(spins.get() + 1)
    with code.either(spins.get() < patience) as (briefly, at_length):
        with briefly:
            code.pause()
        with at_length:
            code.call(code.load(pool, Pool.YIELD))


def _share(code: Code, pool: Register, step: Register, frame: Register, tasks: Register) -> None:
    threads = code.load(pool, Pool.THREADS)
    code.store(pool, Pool.STEP, step)
    code.store(pool, Pool.FRAME, frame)
    code.store(pool, Pool.UNFINISHED, tasks)
    with code.loop(0, threads) as thread:
        front, end = tasks * thread // threads, tasks * (thread + 1) // threads
        code.atomic("xchg", _seat(pool, thread), Seat.TASKS, front << 32 | end)
    _announce(code, pool)
    _work(code, pool, code.constant(0))
    spins = Variable(code.constant(0))
    with code.block(repeat=True) as leave_if:
        leave_if(code.atomic_load(pool, Pool.UNFINISHED).equals(0))
        _relax(code, pool, spins, _CALLER_SPINS)


@dataclass(frozen=True)
class Run(Routine):
    """Run a program's steps in order, stopping after one that reports an error."""

    parameters = ("frame",)

    def emit(self, code: Code, *arguments: Register) -> None:
        (frame,) = arguments
        pool, table = code.load(frame, Frame.POOL), code.load(frame, Frame.TABLE)
        zero = code.constant(0)
        with code.block() as leave_if, code.loop(0, code.load(table, Table.STEPS)) as number:
            step = table + (number * len(Step) + len(Table)) * 8
            items, grain = code.load(step, Step.ITEMS), code.load(step, Step.GRAIN)
            with code.block() as done_if:
                # A caller that finds the pool busy with another thread's step works alone.
                with code.when(items > grain), code.when(code.replace(pool, Pool.BUSY, 0, 1)):
                    _share(code, pool, step, frame, (items + grain - 1) // grain)
                    done_if(code.atomic("xchg", pool, Pool.BUSY, 0).equals(1))
                _call_kernel(code, step, frame, zero, zero, items)
            leave_if(code.load(frame, Frame.ERROR).differs(0))


@dataclass(frozen=True)
class Serve(Routine):
    """A worker's life: take tasks, spin briefly, sleep. Thread 0 instead closes the pool."""

    parameters = ("pool", "thread")

    def emit(self, code: Code, *arguments: Register) -> None:
        pool, thread = arguments
        with code.when(thread.equals(0)):
            code.atomic("xchg", pool, Pool.CLOSED, 1)
            _announce(code, pool)
        seat = _seat(pool, thread)
        with code.block(repeat=True) as stop_if:
            epoch = code.atomic_load(pool, Pool.EPOCH)
            stop_if(code.atomic_load(pool, Pool.CLOSED).equals(1))
            _work(code, pool, thread)
            spins = Variable(code.constant(0))
            with code.block(repeat=True) as resume_if:
                resume_if(code.atomic_load(pool, Pool.EPOCH).differs(epoch))
                _relax(code, pool, spins, _WORKER_SPINS)
                with code.when(spins.get() > _WORKER_SPINS + _WORKER_YIELDS):
                    code.atomic("xchg", seat, Seat.ASLEEP, 1)
                    # Whoever clears the flag decides: if the caller did, it releases the lock.
                    with code.when(code.atomic_load(pool, Pool.EPOCH).differs(epoch)):
                        resume_if(code.replace(seat, Seat.ASLEEP, 1, 0))
                    code.call(code.load(pool, Pool.ACQUIRE_LOCK), code.load(seat, Seat.LOCK), 1)
