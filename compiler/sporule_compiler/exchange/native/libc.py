"""Calls of Linux's C library from generated code. Its numbers suit x86-64 and aarch64."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence

from llvmlite import ir

from sporule_compiler.codegen.code import Code, Operand, Register, Variable
from sporule_compiler.exchange.native.module import Module
from sporule_compiler.exchange.native.signature import MARK
from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.dtypes import INT32, INT64

# O_RDONLY, O_CLOEXEC, and O_NONBLOCK, without which opening a named pipe would wait.
OPEN_TO_READ = 0o2000000 | 0o4000
SEEK_END = 2
PROT_READ, PROT_WRITE = 1, 2
MAP_PRIVATE, MAP_POPULATE = 2, 0x8000
MESSAGE_BYTES = 2048
_MADV_HUGEPAGE, _HUGE_PAGE = 14, 2 << 20
_CORE_MASK_WORDS = 16
_SOURCE_FILE = re.compile(r"(?<=\(at ).+(?=:\d+\)$)", re.MULTILINE)
# The functions that take any number of arguments, and how many of those are named.
_VARIADIC = {"open": 2, "snprintf": 3}


def call(code: Code, name: str, *arguments: Operand) -> Register:
    """Call a function that returns a pointer, a `long` or nothing."""
    word, module = ir.IntType(64), code.builder.module
    if name in _VARIADIC and name not in module.globals:
        ir.Function(module, ir.FunctionType(word, [word] * _VARIADIC[name], var_arg=True), name)
    return code.library_call(name, *code.unify(*arguments))


def as_int(word: Register) -> Register:
    """A C `int` fills only half of its register."""
    return word.to(INT32).to(INT64)


def system_error(code: Code) -> Register:
    """The text of `errno`."""
    errno = Register(code, code.declared("__errno_location", ir.IntType(64), []), INT64)
    return call(code, "strerror", code.load(errno, 0, INT32).to(INT64))


def process_id(code: Code) -> Register:
    return as_int(Register(code, code.declared("getpid", ir.IntType(64), []), INT64))


def give(code: Code, result: Operand) -> None:
    code.builder.ret(code.unify(result)[0].llvm)


def allocate(code: Code, nbytes: Register) -> Register:
    """Aligned memory for `free`, or 0. A large block asks for huge pages, for fewer faults."""
    is_large = nbytes >= _HUGE_PAGE
    memory = call(code, "memalign", code.select(is_large, _HUGE_PAGE, ALIGNMENT), nbytes + 1)
    with code.when(is_large & memory.differs(0)):
        call(code, "madvise", memory, nbytes & -_HUGE_PAGE, _MADV_HUGEPAGE)
    return memory


def usable_cores(code: Code) -> Register:
    mask, count = code.stack_words(code.constant(_CORE_MASK_WORDS)), Variable(code.constant(0))
    status = as_int(call(code, "sched_getaffinity", 0, 8 * _CORE_MASK_WORDS, mask))
    with code.when(status.equals(0)), code.loop(0, _CORE_MASK_WORDS) as word:
        count.set(count.get() + code.function("ctpop", code.load(mask, word)))
    return code.greater(count.get(), 1)


def print_to(module: Module, buffer: Register, template: str, *values: Register) -> None:
    """`template` is for `printf`, and so must never hold a user's text."""
    code = buffer.code
    call(code, "snprintf", buffer, MESSAGE_BYTES, module.text(code, template), *values)


def print_marked(
    module: Module, buffer: Register, message: str, number: Callable[[str], Register]
) -> None:
    """Write a message, with the `number` of each word that stands between two marks."""
    # An object goes to other people, so it names a source file without the exporter's folders.
    message = _SOURCE_FILE.sub(lambda found: os.path.basename(found[0]), message)
    parts: Sequence[str] = message.split(MARK)
    template = "%lld".join(text.replace("%", "%%") for text in parts[::2])
    print_to(module, buffer, template, *map(number, parts[1::2]))
