"""The kernel that takes a block of rows through all the members of a chain.

The members are the usual routines. They run with a frame of the thread's own, in which each
internal matrix is placed so that the present block of it falls in scratch memory. Nothing is
computed in another order than it would be alone, except the sums over all the rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from sporule_compiler.codegen.assembler import Address
from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cpu.contraction import read_arguments
from sporule_compiler.codegen.cpu.loops import Epilogue
from sporule_compiler.codegen.kernels import Kernel, Words
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.schedule.chains import Link
from sporule_runtime.abi import Frame, Table
from sporule_runtime.dtypes import DType

# Columns are skipped in multiples of this, which is a whole number of panels and of vector pairs.
_SKIPPED = 64


class Header(NamedTuple):
    """The start of the kernel's argument block.

    There follow: the two addresses of the span if it has one, three words for each internal matrix
    (its slot, its place in scratch memory and the bytes of a row), a `Member` for each link, and
    a `Feed` if it has a feeder.
    """

    rows: Any
    width: Any
    block_rows: Any
    # A work item is every `parts`-th block of one batch.
    parts: Any


class Member(NamedTuple):
    routine: Any
    # Where its own argument block is, in words from the start of the chain's.
    block: Any
    # A nest's work items for each row, or the bytes of a work item's sums.
    count: Any = 0
    # The slot through which a product finds those sums.
    slot: Any = 0
    # This is the last field, as an address takes two words.
    sums: Any = Address(Frame.ZERO)


class Feed(NamedTuple):
    """How a block of whole lines of one sample finds the part of the image that it reads."""

    # Where the feeder's argument block is, as for a member, or 0 if it has made the whole image.
    block: Any
    slot: Any
    place: Any
    # The pixels of a line. The rest are as in a `Feeder`, but in bytes, and `pitch` is a pixel's.
    line: Any
    sample_step: Any
    line_step: Any
    offset: Any
    reach: Any
    pitch: Any
    nbytes: Any
    # The address of the whole image, if there is one.
    whole: Any


def _read(kind: Any, words: Words) -> Any:
    """Some words and then an address."""
    return kind(*(words.take() for _ in kind._fields[:-1]), words.address())


@dataclass(frozen=True)
class ChainKernel(Kernel):
    links: tuple[Link, ...]
    matrices: int
    has_span: bool
    has_feeder: bool

    def emit(self, code: Code, *arguments: Register) -> None:
        block, shared_frame, first, last, scratch = arguments
        slots = code.word(code.word(shared_frame, Frame.TABLE), Table.SLOTS)
        frame = code.stack_words(slots)
        code.library_call("memmove", frame, shared_frame, slots * 8)
        words = Words.at(block, frame)
        header = Header(*(words.take() for _ in Header._fields))
        span = [words.address() for _ in range(2 if self.has_span else 0)]
        matrices = [[words.take() for _ in range(3)] for _ in range(self.matrices)]
        members = [_read(Member, words) for _ in self.links]
        feed = _read(Feed, words) if self.has_feeder else None
        if feed:
            code.set_word(frame, feed.slot, feed.whole)
        with code.loop(first, last) as item:
            for link, member in zip(self.links, members):
                if link.sums_rows:
                    sums = member.sums + item * member.count
                    code.library_call("memset", sums, code.constant(0), member.count)
                    code.set_word(frame, member.slot, sums)
            before, height = item // header.parts * header.rows, header.block_rows
            with code.loop(item % header.parts * height, header.rows, header.parts * height) as top:
                rows = before + top, before + code.lesser(top + height, header.rows)
                for slot, place, pitch in matrices:
                    code.set_word(frame, slot, scratch + place - rows[0] * pitch)
                work = _Block(frame, scratch, header.width, rows, span)
                if feed:
                    with code.when(feed.block.differs(0)):
                        work.feed(feed, block + feed.block * 8, item // header.parts, top)
                for link, member in zip(self.links, members):
                    work.run(link, member, block + member.block * 8)


class _Block:
    """Some rows of the matrices, counted through all the batches, and their unmasked columns."""

    def __init__(
        self,
        frame: Register,
        scratch: Register,
        width: Register,
        rows: tuple[Register, Register],
        span: list[Register],
    ) -> None:
        self.code = code = frame.code
        self.frame, self.scratch, self.width, self.rows = frame, scratch, width, rows
        self.has_span, self.columns = bool(span), (code.constant(0), width)
        if span:
            start, stop = Variable(width), Variable(code.constant(0))
            with code.loop(*rows) as row:
                start.set(code.lesser(start.get(), code.load(span[0], row)))
                stop.set(code.greater(stop.get(), code.load(span[1], row)))
            end = code.lesser(stop.get() + (_SKIPPED - 1) & -_SKIPPED, width)
            self.columns = start.get() & -_SKIPPED, end

    def feed(self, feed: Feed, block: Register, sample: Register, top: Register) -> None:
        """Make the pixels under the block's windows. Its neighbours make some of them too."""
        code, lines = self.code, (self.rows[1] - self.rows[0]) // feed.line
        start = sample * feed.sample_step + top // feed.line * feed.line_step + feed.offset
        stop = code.lesser(start + (lines - 1) * feed.line_step + feed.reach, feed.nbytes)
        pixels = code.greater(start, 0) // feed.pitch, (stop + feed.pitch - 1) // feed.pitch
        code.set_word(self.frame, feed.slot, self.scratch + feed.place - pixels[0] * feed.pitch)
        width = read_arguments(block, self.frame)[0].columns
        with code.when(pixels[0] < pixels[1]):
            _Block(self.frame, self.scratch, width, pixels, [])._multiply(Link.MAKES_ROWS, block)

    def run(self, link: Link, member: Member, block: Register) -> None:
        code, frame, scratch = self.code, self.frame, self.scratch
        if link == Link.ROWS:
            columns = self.columns if self.has_span else ()
            code.call_routine(member.routine, block, frame, *self.rows, scratch, *columns)
        elif link != Link.ELEMENTS:
            self._multiply(link, block)
        elif self.has_span:
            with code.loop(*self.rows) as row:
                items = [row * self.width + column for column in self.columns]
                code.call_routine(member.routine, block, frame, *items, scratch)
        else:
            items = [row * member.count for row in self.rows]
            code.call_routine(member.routine, block, frame, *items, scratch)

    def _multiply(self, link: Link, block: Register) -> None:
        code, (given, *_) = self.code, read_arguments(block, self.frame)
        height, zero = given.depth if link.sums_rows else given.rows, code.constant(0)
        batch = self.rows[0] // height
        own = [row - batch * height for row in self.rows]
        rows, (start, stop), depth = {
            Link.MAKES_ROWS: (own, self.columns, (zero, given.depth)),
            Link.TAKES_ROWS: (own, (zero, given.columns), self.columns),
            Link.SUMS_LEFT: (self.columns, (zero, given.columns), own),
            Link.SUMS_RIGHT: ((zero, given.rows), self.columns, own),
        }[link]
        with code.loop(start, stop, given.block_columns) as column:
            columns = column, code.lesser(column + given.block_columns, stop)
            place = block, self.frame, self.scratch, batch
            code.call_routine(given.multiply, *place, *rows, *columns, *depth)


@dataclass(frozen=True)
class AddToSums(Routine):
    """An epilogue that adds to a work item's sums.

    Its arguments are their address, their rows, and their pitch, which is whole vectors.
    """

    dtype: DType

    parameters = Epilogue.parameters

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, start, stop, tile, tile_pitch = arguments
        words, dtype, lanes = Words.at(block, frame), self.dtype, code.target.lanes(self.dtype)
        sums, top, pitch = words.address(), first % words.take(), words.take()
        with code.loop(0, last - first) as row, code.loop(start, stop, lanes) as column:
            at = (top + row) * pitch + column
            term = code.load(tile, row * tile_pitch + column - start, dtype, lanes)
            code.store(sums, at, code.load(sums, at, dtype, lanes) + term)


@dataclass(frozen=True)
class FinishSums(Kernel):
    """Adds up the parts of a product's results, and gives each row to the product's epilogue.

    Its arguments are the sums, their parts, rows, columns and pitch, and the epilogue with its own.
    """

    dtype: DType

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch = arguments
        words, dtype, lanes = Words.at(block, frame), self.dtype, code.target.lanes(self.dtype)
        sums = words.address()
        parts, rows, columns, pitch, epilogue = (words.take() for _ in range(5))
        with code.loop(first, last) as row:
            start = (row // rows * parts * rows + row % rows) * pitch
            with code.loop(0, columns, lanes) as column:
                total = Variable(code.load(sums, start + column, dtype, lanes))
                with code.loop(1, parts) as part:
                    at = start + part * rows * pitch + column
                    total.set(total.get() + code.load(sums, at, dtype, lanes))
                code.store(scratch, column, total.get())
            code.call_routine(epilogue, block + 7 * 8, frame, row, row + 1, 0, columns, scratch, 0)
