"""What the simulator does for `cp.async`: the worst that a card may.

The target holds NaN from when a copy starts, and gets its data only when the thread waits for it.
"""

from __future__ import annotations

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cuda.code import CHUNK
from sporule_runtime.dtypes import UINT8

_MOST_COPIES = 64
# A thread's queue starts with three counts. Each copy is a target, a source, a size and a group.
_STARTED, _FINISHED, _GROUPS = range(3)
_COPY_BYTES = 32
QUEUE_BYTES = _COPY_BYTES * (1 + _MOST_COPIES)


def _copy(queue: Register, number: Register) -> Register:
    return queue + (number % _MOST_COPIES + 1) * _COPY_BYTES


def clear(code: Code, queue: Register) -> None:
    for word in (_STARTED, _FINISHED, _GROUPS):
        code.store(queue, word, 0)


def start(code: Code, queue: Register, target: Register, source: Register, size: Register) -> None:
    number = code.load(queue, _STARTED)
    for field, word in enumerate((target, source, size, code.load(queue, _GROUPS))):
        code.store(_copy(queue, number), field, word)
    code.store(queue, _STARTED, number + 1)
    code.store(target, 0, code.constant(255, UINT8).splat(CHUNK))


def commit(code: Code, queue: Register) -> None:
    code.store(queue, _GROUPS, code.load(queue, _GROUPS) + 1)


def finish(code: Code, queue: Register, pending: Register) -> None:
    number = Variable(code.load(queue, _FINISHED))
    with code.block(repeat=True) as done_if:
        done_if(number.get().equals(code.load(queue, _STARTED)))
        target, source, size, group = (code.load(_copy(queue, number.get()), n) for n in range(4))
        done_if(group >= code.load(queue, _GROUPS) - pending)
        code.store(target, 0, code.constant(0, UINT8).splat(CHUNK))
        code.library_call("memmove", target, source, size)
        number.set(number.get() + 1)
    code.store(queue, _FINISHED, number.get())
