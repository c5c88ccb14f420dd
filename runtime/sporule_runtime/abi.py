"""The layout of the words that the runtime and generated code share, and the CUDA block size."""

from enum import IntEnum, auto

# Words written by different threads are kept this far apart, two cache lines.
LINE = 16


class Frame(IntEnum):
    """The words that differ from call to call. The addresses of a program's buffers follow."""

    ZERO = 0
    ERROR = auto()
    # The index that was out of range, where `ERROR` is set.
    BAD_INDEX = auto()
    POOL = auto()
    TABLE = auto()
    ARENA = auto()


class Table(IntEnum):
    """The words at the start of a program's table. A row of `Step` words follows for each step."""

    STEPS = 0
    SCRATCH_BYTES = auto()
    # Set where the steps take less time than releasing the GIL would.
    KEEPS_GIL = auto()


class Step(IntEnum):
    """The words of one launch in a program's table."""

    KERNEL = 0
    BLOCK = auto()
    ITEMS = auto()
    GRAIN = auto()


class Pool(IntEnum):
    """The words that a pool's threads share. A line of `Worker` words follows for each thread."""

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
    WORKERS = 4 * LINE


class Worker(IntEnum):
    """The words that belong to one thread of a pool."""

    # The next unclaimed task in the high half, and the end of the run in the low half.
    TASKS = 0
    ASLEEP = auto()
    LOCK = auto()


# The threads in each block of a CUDA kernel.
THREADS = 256
