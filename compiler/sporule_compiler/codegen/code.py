"""A small language for the bodies of kernels, embedded in Python.

Arithmetic on a `Register` emits LLVM instructions, so an ordinary Python loop unrolls and an
ordinary function inlines. A register is a scalar or a vector; mixing the two splats the scalar.
Nothing carries a fast-math flag, so LLVM neither reorders nor fuses floating-point operations.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from llvmlite import ir

from sporule_compiler.codegen.target import Target
from sporule_runtime.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOATS,
    INT32,
    INT64,
    SIGNED,
    UINT8,
    UINT16,
    DType,
    convert_number,
)

Operand: TypeAlias = "Register | bool | int | float"

_POINTER = ir.PointerType()
_FLOAT_TYPES = {2: ir.HalfType(), 4: ir.FloatType(), 8: ir.DoubleType()}


def llvm_type(dtype: DType, width: int = 1) -> Any:
    if dtype in FLOATS:
        element = _FLOAT_TYPES[dtype.itemsize]
    else:
        element = ir.IntType(1 if dtype == BOOL else 8 * dtype.itemsize)
    return element if width == 1 else ir.VectorType(element, width)


def _mangled(dtype: DType, width: int) -> str:
    bits = 1 if dtype == BOOL else 8 * dtype.itemsize
    return f"{f'v{width}' if width > 1 else ''}{'f' if dtype in FLOATS else 'i'}{bits}"


def _arithmetic(
    signed: str, unsigned: str = "", floating: str = "", reflected: bool = False
) -> Callable[[Register, Operand], Register]:
    def method(self: Register, other: Operand) -> Register:
        a, b = self.code.unify(other, self) if reflected else self.code.unify(self, other)
        name = floating if a.dtype in FLOATS else signed if a.dtype in SIGNED else unsigned
        return a.code.binary(name or signed, a, b)

    return method


def _comparison(symbol: str) -> Callable[[Register, Operand], Register]:
    def method(self: Register, other: Operand) -> Register:
        a, b = self.code.unify(self, other)
        builder = a.code.builder
        if a.dtype in FLOATS:
            compare = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        else:
            compare = builder.icmp_signed if a.dtype in SIGNED else builder.icmp_unsigned
        return Register(a.code, compare(symbol, a.llvm, b.llvm), BOOL, a.width)

    return method


class Register:
    """A value of the code being emitted. Integer `//` and `%` truncate, as the machine's do."""

    def __init__(self, code: Code, llvm: Any, dtype: DType, width: int = 1) -> None:
        self.code = code
        self.llvm = llvm
        self.dtype = dtype
        self.width = width

    __add__ = __radd__ = _arithmetic("add", floating="fadd")
    __mul__ = __rmul__ = _arithmetic("mul", floating="fmul")
    __sub__ = _arithmetic("sub", floating="fsub")
    __rsub__ = _arithmetic("sub", floating="fsub", reflected=True)
    __truediv__ = _arithmetic("fdiv")
    __rtruediv__ = _arithmetic("fdiv", reflected=True)
    __floordiv__ = _arithmetic("sdiv", "udiv")
    __mod__ = _arithmetic("srem", "urem", "frem")
    __and__ = _arithmetic("and_")
    __or__ = _arithmetic("or_")
    __xor__ = _arithmetic("xor")
    __lshift__ = _arithmetic("shl")
    __rshift__ = _arithmetic("ashr", "lshr")
    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")
    equals = _comparison("==")
    differs = _comparison("!=")

    def __neg__(self) -> Register:
        return self.code.negate(self) if self.dtype in FLOATS else 0 - self

    def __invert__(self) -> Register:
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("A register has no value until the kernel runs; use Code.when.")

    def holding(self, llvm: Any) -> Register:
        """Wrap an LLVM value that has this register's dtype and width."""
        return Register(self.code, llvm, self.dtype, self.width)

    def to(self, dtype: DType) -> Register:
        """Convert the value. A float beyond an integer type's range gives an arbitrary integer."""
        if dtype == self.dtype:
            return self
        if dtype == BOOL:
            return self.differs(0)
        wider = self.dtype == BOOL or dtype.itemsize > self.dtype.itemsize
        if self.dtype in FLOATS and dtype in FLOATS:
            name = "fpext" if wider else "fptrunc"
        elif self.dtype in FLOATS:
            name = "fptosi" if dtype in SIGNED else "fptoui"
        elif dtype in FLOATS:
            name = "sitofp" if self.dtype in SIGNED else "uitofp"
        else:
            name = ("sext" if self.dtype in SIGNED else "zext") if wider else "trunc"
        converted = getattr(self.code.builder, name)(self.llvm, llvm_type(dtype, self.width))
        return Register(self.code, converted, dtype, self.width)

    @property
    def nbytes(self) -> int:
        return self.width * self.dtype.itemsize

    def bits_as(self, dtype: DType) -> Register:
        """The same bits, in as many lanes of `dtype` as they fill."""
        width = self.nbytes // dtype.itemsize
        bits = self.code.builder.bitcast(self.llvm, llvm_type(dtype, width))
        return Register(self.code, bits, dtype, width)

    def splat(self, width: int) -> Register:
        if width == self.width:
            return self
        assert self.width == 1
        builder, kind = self.code.builder, llvm_type(self.dtype, width)
        first = builder.insert_element(kind(None), self.llvm, ir.IntType(32)(0))
        return Register(self.code, first, self.dtype, width).shuffle([0] * width)

    def shuffle(self, lanes: Sequence[int], other: Register | None = None) -> Register:
        """Pick lanes from this vector followed by `other`."""
        builder = self.code.builder
        if len(lanes) == 1:
            lane = builder.extract_element(self.llvm, ir.IntType(32)(lanes[0]))
            return Register(self.code, lane, self.dtype)
        second = self if other is None else other
        picks = llvm_type(INT32, len(lanes))(list(lanes))
        picked = builder.shuffle_vector(self.llvm, second.llvm, picks)
        return Register(self.code, picked, self.dtype, len(lanes))

    def lanes(self) -> list[Register]:
        return [self.shuffle([lane]) for lane in range(self.width)] if self.width > 1 else [self]

    def fold(self, combine: Callable[[Register, Register], Register], width: int = 1) -> Register:
        """Combine the halves of this vector, as a tree, until `width` lanes are left."""
        value = self
        while value.width > width:
            half = value.width // 2
            value = combine(value.shuffle(range(half)), value.shuffle(range(half, 2 * half)))
        return value


class Variable:
    """A register that can be assigned, for values carried around loops and out of branches."""

    def __init__(self, initial: Register) -> None:
        self._like = initial
        # LLVM keeps a slot in a register only if it is allocated in the entry block.
        with initial.code.at_entry():
            self._slot = initial.code.builder.alloca(initial.llvm.type)
        self.set(initial)

    def get(self) -> Register:
        return self._like.holding(self._like.code.builder.load(self._slot))

    def set(self, value: Operand) -> None:
        code = self._like.code
        code.builder.store(code.unify(value, self._like)[0].llvm, self._slot)


class Code:
    """The function being emitted. Addresses are int64 registers, and indices count elements."""

    has_fast_float64 = True

    def __init__(self, builder: Any, target: Target) -> None:
        self.builder = builder
        self.target = target
        self._coefficients: dict[object, Register] = {}

    @contextmanager
    def at_entry(self) -> Iterator[None]:
        """Emit code at the start of the function."""
        builder, block = self.builder, self.builder.block
        builder.position_at_start(builder.function.entry_basic_block)
        yield
        builder.position_at_end(block)

    def constant(self, number: bool | int | float, dtype: DType = INT64) -> Register:
        return Register(self, llvm_type(dtype)(convert_number(number, dtype)), dtype)

    def coefficient(self, number: float, like: Register) -> Register:
        """A constant for a loop that has more of them than there are registers.

        LLVM would load a plain one again for each use, through an address that takes a register
        too. This one is hidden from it, so it waits in a register or on the stack.
        """
        key = repr(number), like.dtype, like.width
        if key not in self._coefficients:
            integer = INT32 if like.dtype == FLOAT32 else INT64
            with self.at_entry():
                bits = self.opaque(self.constant(number, like.dtype).bits_as(integer))
                self._coefficients[key] = bits.bits_as(like.dtype).splat(like.width)
        return self._coefficients[key]

    def lane_numbers(self, width: int, dtype: DType = INT64) -> Register:
        if width == 1:
            return self.constant(0, dtype)
        return Register(self, llvm_type(dtype, width)(list(range(width))), dtype, width)

    def unify(self, *operands: Operand, width: int = 1) -> list[Register]:
        """Give the operands one dtype and width. Python numbers take those of the registers."""
        registers = [operand for operand in operands if isinstance(operand, Register)]
        dtype = registers[0].dtype if registers else INT64
        assert all(register.dtype == dtype for register in registers)
        width = max([width, *(register.width for register in registers)])
        return [
            (item if isinstance(item, Register) else self.constant(item, dtype)).splat(width)
            for item in operands
        ]

    def binary(self, instruction: str, a: Register, b: Register) -> Register:
        return a.holding(getattr(self.builder, instruction)(a.llvm, b.llvm))

    def negate(self, x: Register) -> Register:
        return x.holding(self.builder.fneg(x.llvm))

    def from_float16(self, bits: Register) -> Register:
        self._require_float16()
        return bits.bits_as(FLOAT16).to(FLOAT32)

    def to_float16(self, x: Register) -> Register:
        self._require_float16()
        return x.to(FLOAT16).bits_as(UINT16)

    def _require_float16(self) -> None:
        if self.target.is_x86 and "f16c" not in self.target.features:
            raise RuntimeError("float16 needs a processor with the F16C instructions.")

    def vector(self, lanes: Sequence[Register]) -> Register:
        first = lanes[0]
        if len(lanes) == 1:
            return first
        result = llvm_type(first.dtype, len(lanes))(None)
        for number, lane in enumerate(lanes):
            result = self.builder.insert_element(result, lane.llvm, ir.IntType(32)(number))
        return Register(self, result, first.dtype, len(lanes))

    def by_lane(self, function: Callable[..., Register], *operands: Register) -> Register:
        lanes = zip(*(operand.lanes() for operand in self.unify(*operands)))
        return self.vector([function(*scalars) for scalars in lanes])

    def select(self, condition: Register, if_true: Operand, if_false: Operand) -> Register:
        a, b = self.unify(if_true, if_false, width=condition.width)
        return a.holding(self.builder.select(condition.llvm, a.llvm, b.llvm))

    def lesser(self, a: Operand, b: Operand) -> Register:
        """The smaller operand, or `b` where either is NaN."""
        a, b = self.unify(a, b)
        return self.select(a < b, a, b)

    def greater(self, a: Operand, b: Operand) -> Register:
        """The larger operand, or `b` where either is NaN."""
        a, b = self.unify(a, b)
        return self.select(a > b, a, b)

    def function(self, name: str, *operands: Operand) -> Register:
        """Call an LLVM intrinsic whose operands and result have one type, such as `fma`."""
        unified = self.unify(*operands)
        first = unified[0]
        name = f"llvm.{name}.{_mangled(first.dtype, first.width)}"
        return first.holding(self.declared(name, first.llvm.type, [item.llvm for item in unified]))

    def fma(self, a: Operand, b: Operand, c: Operand) -> Register:
        """`a * b + c`, rounded once."""
        a, b, c = self.unify(a, b, c)
        return self.function("fma", a, b, c) if a.dtype in FLOATS else a * b + c

    def library_call(self, name: str, *operands: Register) -> Register:
        """Call a scalar function of the C library on each lane."""

        def call(*scalars: Register) -> Register:
            first = scalars[0]
            return first.holding(self.declared(name, first.llvm.type, [x.llvm for x in scalars]))

        return self.by_lane(call, *operands)

    def declared(self, name: str, result: Any, arguments: Sequence[Any]) -> Any:
        module = self.builder.module
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(result, [item.type for item in arguments]), name)
        return self.builder.call(module.globals[name], arguments)

    def call(self, function: Register, *arguments: Operand) -> None:
        """Call the C function at an address with 64-bit arguments, and drop its result."""
        kind = ir.FunctionType(ir.IntType(32), [ir.IntType(64)] * len(arguments))
        pointer = self.builder.inttoptr(function.llvm, kind.as_pointer())
        self.builder.call(pointer, [self.unify(argument)[0].llvm for argument in arguments])

    def call_routine(self, routine: Register, *arguments: Operand) -> None:
        """Call another compiled routine. Numba's convention puts two result pointers first."""
        results = Variable(self.constant(0))._slot
        address = Register(self, self.builder.ptrtoint(results, ir.IntType(64)), INT64)
        self.call(routine, address, 0, *arguments)

    def new_function(self, name: str, count: int) -> tuple[Code, list[Register], Register]:
        """Begin a C function of words. Gives its code, its arguments and its address."""
        word = llvm_type(INT64)
        function = ir.Function(self.builder.module, ir.FunctionType(word, [word] * count), name)
        function.linkage = "internal"
        code = Code(ir.IRBuilder(function.append_basic_block()), self.target)
        address = Register(self, self.builder.ptrtoint(function, word), INT64)
        return code, [Register(code, argument, INT64) for argument in function.args], address

    def stack_words(self, count: Register) -> Register:
        word = llvm_type(INT64)
        return count.holding(self.builder.ptrtoint(self.builder.alloca(word, count.llvm), word))

    def _pointer(self, address: Register, index: Operand, dtype: DType) -> Any:
        base = self.builder.inttoptr(address.llvm, _POINTER)
        return self.builder.gep(base, [self.unify(index)[0].llvm], source_etype=llvm_type(dtype))

    def load(
        self,
        address: Register,
        index: Operand = 0,
        dtype: DType = INT64,
        width: int = 1,
        mask: Register | None = None,
    ) -> Register:
        """Read `width` adjacent elements, or one at each lane of a vector `index`.

        Lanes that `mask` turns off touch no memory and read as zero.
        """
        if dtype == BOOL:
            return self.load(address, index, UINT8, width, mask).to(BOOL)
        kind = llvm_type(dtype, width)
        alignment = ir.IntType(32)(dtype.itemsize)
        if isinstance(index, Register) and index.width > 1:
            lanes = (self.constant(True, BOOL) if mask is None else mask).splat(width)
            addresses = (address + index * dtype.itemsize).llvm
            pointers = self.builder.inttoptr(addresses, ir.VectorType(_POINTER, width))
            name = f"llvm.masked.gather.{_mangled(dtype, width)}.v{width}p0"
            loaded = self.declared(name, kind, [pointers, alignment, lanes.llvm, kind(None)])
        elif mask is None:
            pointer = self._pointer(address, index, dtype)
            loaded = self.builder.load(pointer, typ=kind, align=dtype.itemsize)
        elif mask.width == 1:
            result = Variable(self.constant(0, dtype).splat(width))
            with self.when(mask):
                result.set(self.load(address, index, dtype, width))
            return result.get()
        else:
            pointer = self._pointer(address, index, dtype)
            name = f"llvm.masked.load.{_mangled(dtype, width)}.p0"
            loaded = self.declared(name, kind, [pointer, alignment, mask.llvm, kind(None)])
        return Register(self, loaded, dtype, width)

    def word(self, address: Register, index: Operand) -> Register:
        """Read a word of a frame or an argument block, which the checked mode does not test."""
        return self.load(address, index)

    def set_word(self, address: Register, index: Operand, value: Register) -> None:
        self.store(address, index, value)

    def store(
        self, address: Register, index: Operand, value: Operand, mask: Register | None = None
    ) -> None:
        """The counterpart of `load`. A mask has the width of the value."""
        value = self.unify(value)[0]
        value = value.to(UINT8) if value.dtype == BOOL else value
        dtype, width = value.dtype, value.width
        alignment = ir.IntType(32)(dtype.itemsize)
        if isinstance(index, Register) and index.width > 1:
            lanes = self.constant(True, BOOL).splat(width) if mask is None else mask
            addresses = (address + index * dtype.itemsize).llvm
            pointers = self.builder.inttoptr(addresses, ir.VectorType(_POINTER, width))
            name = f"llvm.masked.scatter.{_mangled(dtype, width)}.v{width}p0"
            self.declared(name, ir.VoidType(), [value.llvm, pointers, alignment, lanes.llvm])
        elif mask is None:
            self.builder.store(value.llvm, self._pointer(address, index, dtype), dtype.itemsize)
        else:
            pointer = self._pointer(address, index, dtype)
            name = f"llvm.masked.store.{_mangled(dtype, width)}.p0"
            self.declared(name, ir.VoidType(), [value.llvm, pointer, alignment, mask.llvm])

    def opaque(self, word: Register) -> Register:
        """The same word, behind a barrier that LLVM cannot optimise through."""
        kind = ir.FunctionType(word.llvm.type, [word.llvm.type])
        return word.holding(self.builder.asm(kind, "", "=r,0", [word.llvm], side_effect=False))

    def keep_order(self) -> None:
        """Keep LLVM from moving a load ahead of this point, where it would cost a register."""
        self.builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], side_effect=True)

    def prefetch(self, address: Register) -> None:
        """Ask for a line in the second-level cache ahead of its use. Any address is safe."""
        read, level, data = (ir.IntType(32)(flag) for flag in (0, 2, 1))
        pointer = self.builder.inttoptr(address.llvm, _POINTER)
        self.declared("llvm.prefetch.p0", ir.VoidType(), [pointer, read, level, data])

    def atomic_load(self, address: Register, index: Operand) -> Register:
        pointer = self._pointer(address, index, INT64)
        return address.holding(self.builder.load_atomic(pointer, "seq_cst", 8, typ=ir.IntType(64)))

    def atomic(self, operation: str, address: Register, index: Operand, value: Operand) -> Register:
        """Update a word (`add`, `xchg`) and return what it held."""
        pointer, operand = self._pointer(address, index, INT64), self.unify(value)[0].llvm
        return address.holding(self.builder.atomic_rmw(operation, pointer, operand, "seq_cst"))

    def replace(self, address: Register, index: Operand, old: Operand, new: Operand) -> Register:
        """Atomic compare-and-swap: replace a word if it holds `old`, and say whether it did."""
        pointer = self._pointer(address, index, INT64)
        old, new = self.unify(old, new)
        outcome = self.builder.cmpxchg(pointer, old.llvm, new.llvm, "seq_cst")
        return Register(self, self.builder.extract_value(outcome, 1), BOOL)

    def pause(self) -> None:
        """Tell the core that it is spinning."""
        if self.target.is_x86:
            self.declared("llvm.x86.sse2.pause", ir.VoidType(), [])
        elif self.target.is_arm:
            # Most cores ignore `yield`. This barrier takes about as long as x86's `pause`.
            self.declared("llvm.aarch64.isb", ir.VoidType(), [ir.IntType(32)(15)])

    @contextmanager
    def when(self, condition: Register) -> Iterator[None]:
        with self.builder.if_then(condition.llvm):
            yield

    @contextmanager
    def either(self, condition: Register) -> Iterator[tuple[Any, Any]]:
        """Yield two context managers, for the code of each outcome."""
        with self.builder.if_else(condition.llvm) as branches:
            yield branches

    @contextmanager
    def block(self, repeat: bool = False) -> Iterator[Callable[[Register], None]]:
        """Yield `leave_if`, which skips the rest. With `repeat`, the block is an endless loop."""
        builder = self.builder
        start, after = builder.append_basic_block(), builder.append_basic_block()

        def leave_if(condition: Register) -> None:
            rest = builder.append_basic_block()
            builder.cbranch(condition.llvm, after, rest)
            builder.position_at_end(rest)

        builder.branch(start)
        builder.position_at_end(start)
        yield leave_if
        jump = builder.branch(start if repeat else after)
        if repeat:
            self._keep_as_written(jump)
        builder.position_at_end(after)

    @contextmanager
    def loop(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Register]:
        counter = Variable(self.unify(start)[0])
        with self.block(repeat=True) as leave_if:
            position = counter.get()
            leave_if(position >= stop)
            yield position
            counter.set(position + step)

    def _keep_as_written(self, jump: Any) -> None:
        """Keep LLVM from unrolling and vectorising a loop again, which only costs compile time."""
        self._hint(jump, "llvm.loop.disable_nonforced")

    def _hint(self, jump: Any, name: str) -> None:
        module = self.builder.module
        hint = module.add_metadata([ir.MetaDataString(module, name)])
        # A loop's metadata must begin with a reference to itself.
        node = ir.MDValue(module, [], name=str(len(module.metadata)))
        node.operands = (node, hint)
        jump.set_metadata("llvm.loop", node)
