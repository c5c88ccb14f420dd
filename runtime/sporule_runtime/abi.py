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


# A GPU has no pool. That word holds the call's serial number instead.
SERIAL = Frame.POOL


class Table(IntEnum):
    """The words at the start of a program's table. A row of `Step` words follows for each step."""

    # The step to start at, and the one to stop before.
    FIRST = 0
    END = auto()
    # The words of the frame.
    SLOTS = auto()
    SCRATCH_BYTES = auto()
    # Set where the steps take less time than releasing the GIL would.
    KEEPS_GIL = auto()


class Step(IntEnum):
    """The words of one step in a program's table. A step with no items is skipped."""

    # A kernel's address, or a `Control`.
    KERNEL = 0
    # Where its arguments are, in words from the start of the table.
    BLOCK = auto()
    ITEMS = auto()
    GRAIN = auto()


class Control(IntEnum):
    """The steps that launch no kernel. An address among their arguments is a slot and an offset."""

    # Go to a step. The second argument is the work done since, which paces the tests for Ctrl-C.
    JUMP = 0
    # Go to a step if the bool at an address is false.
    JUMP_UNLESS = auto()
    # Go to a step if a slot holds zero, and else take one from it.
    COUNT_DOWN = auto()
    # Put an address in a slot.
    POINT = auto()
    # Copy to one address from another, so many bytes.
    COPY = auto()
    # Stop with an error's code.
    FAIL = auto()


class Opcode(IntEnum):
    """The instructions of a program's prologue, which works out its table from its sizes.

    Each is `INSTRUCTION` words: the opcode, the registers of the result and of two operands, and
    one more number.
    """

    ADD = 0
    SUBTRACT = auto()
    MULTIPLY = auto()
    # The product of two counts, which stops at `MOST_BYTES`.
    SCALE = auto()
    # Rounds down, and gives 0 for a divisor of 0.
    DIVIDE = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    LESS = auto()
    EQUAL = auto()
    # The exponent of the least power of two that is the operand or more.
    LOGARITHM = auto()
    SHIFT = auto()
    # Give up unless the first operand is true.
    REQUIRE = auto()
    # Go to the instruction with the last number, if the first operand is true.
    JUMP_IF = auto()
    # Find the lowest gap in the arena for so many bytes, from one time until another.
    PLACE = auto()


INSTRUCTION = 5
# More than a process can address, and little enough that offsets fit a kernel's words.
MOST_BYTES = 2**56


class Reserved(IntEnum):
    """The first registers of a prologue. The sizes that it is given follow."""

    ZERO = 0
    IS_FINISHED = auto()
    ARENA_BYTES = auto()


class Pool(IntEnum):
    """The words that a pool's threads share. A line of `Worker` words follows for each thread."""

    THREADS = 0
    ACQUIRE_LOCK = auto()
    RELEASE_LOCK = auto()
    YIELD = auto()
    CLOSED = auto()
    # The threads that the present step is dealt to.
    ACTIVE = LINE
    STEP = auto()
    FRAME = auto()
    UNFINISHED = 2 * LINE
    BUSY = 3 * LINE
    WORKERS = 4 * LINE


class Worker(IntEnum):
    """The words that belong to one thread of a pool."""

    # The next unclaimed task in the high half, and the end of the run in the low half.
    TASKS = 0
    # It goes up whenever this thread is wanted.
    EPOCH = auto()
    ASLEEP = auto()
    LOCK = auto()


# The threads in each block of a CUDA kernel.
THREADS = 256


class Launched(IntEnum):
    """The first arguments of a CUDA kernel. The others follow, or else one that points to them."""

    # The head of a frame that all programs share, where the first failure is noted. A kernel that
    # reads the table finds its count of blocks here instead.
    STATUS = 0
    FRAME = auto()
