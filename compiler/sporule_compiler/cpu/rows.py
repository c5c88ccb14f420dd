"""The kernels that walk a row in order: running sums and sorting. Their work items are rows."""

from __future__ import annotations

from dataclasses import dataclass

from sporule_compiler.emission.terms import Place, Terms
from sporule_compiler.primitives.rows import RowWise, RunningSum
from sporule_compiler.schedule.nest import Store
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.code import Code, Register, Variable
from sporule_runtime.dtypes import FLOAT64, FLOATS, DType
from sporule_runtime.executor import Kernel, Words

# For each element: its key, and its position before and after a round of merges.
SCRATCH_BYTES_PER_ELEMENT = 24


def _merge_sort(code: Code, keys: Register, dtype: DType, count: Register) -> Register:
    """Sort the positions that follow the keys, and give the address of the result."""
    source, target = Variable(keys + count * 8), Variable(keys + count * 16)
    width = Variable(code.constant(1))
    with code.block(repeat=True) as leave_if:
        leave_if(width.get() >= count)
        with code.loop(0, count, width.get() * 2) as start:
            middle = code.lesser(start + width.get(), count)
            end = code.lesser(middle + width.get(), count)
            left, right = Variable(start), Variable(middle)
            with code.loop(start, end) as place:
                a, b = (
                    code.load(source.get(), code.lesser(x.get(), end - 1)) for x in (left, right)
                )
                first, second = code.load(keys, a, dtype), code.load(keys, b, dtype)
                precedes = (second < first) | (first.differs(first) & second.equals(second))
                from_right = (left.get() >= middle) | ((right.get() < end) & precedes)
                code.store(target.get(), place, code.select(from_right, b, a))
                right.set(right.get() + from_right.to(place.dtype))
                left.set(left.get() + (~from_right).to(place.dtype))
        merged = target.get()
        target.set(source.get())
        source.set(merged)
        width.set(width.get() * 2)
    return source.get()


@dataclass(frozen=True)
class Rows(Kernel):
    structure: Structure

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch = arguments
        terms = Terms(code, self.structure, Words.at(block, frame))
        (number,) = terms.numbers(RowWise)
        operation, dtype, (operand,), _ = terms.instructions[number]
        count, element_dtype = terms.sizes[1], terms.instructions[operand].dtype

        def finish(place: Place, result: Register) -> None:
            place.known[number] = result
            terms.compute(place, terms.numbers(Store))

        with code.loop(first, last) as row:
            total = Variable(code.constant(0, FLOAT64 if dtype in FLOATS else dtype))
            with code.loop(0, count) as column:
                terms.compute(place := Place({0: row, 1: column}), [operand])
                if isinstance(operation, RunningSum):
                    total.set(total.get() + place.known[operand].to(total.get().dtype))
                    finish(place, total.get().to(dtype))
                else:
                    code.store(scratch, column, place.known[operand])
                    code.store(scratch + count * 8, column, column)
            if not isinstance(operation, RunningSum):
                order = _merge_sort(code, scratch, element_dtype, count)
                with code.loop(0, count) as column:
                    finish(Place({0: row, 1: column}), code.load(order, column))
