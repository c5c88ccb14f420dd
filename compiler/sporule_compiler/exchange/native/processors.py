"""The processors that an object can be built for, and the code that tests for their features.

An object uses no feature that it cannot test for, so the host's others are left out.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from llvmlite import ir

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.target import Target, host_target
from sporule_runtime.dtypes import UINT32

_X86, _ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
_EAX, _EBX, _ECX = range(3)
# For each leaf, subleaf and result of `cpuid`, the bit of each feature.
_X86_BITS = {
    (1, 0, _ECX): {
        "sse3": 0,
        "ssse3": 9,
        "fma": 12,
        "sse4.1": 19,
        "sse4.2": 20,
        "popcnt": 23,
        "avx": 28,
        "f16c": 29,
    },
    (7, 0, _EBX): {
        "bmi": 3,
        "avx2": 5,
        "bmi2": 8,
        "avx512f": 16,
        "avx512dq": 17,
        "avx512cd": 28,
        "avx512bw": 30,
        "avx512vl": 31,
    },
    (7, 0, _ECX): {"avx512vbmi": 1, "avx512vnni": 11},
    (7, 1, _EAX): {"avxvnni": 4, "avx512bf16": 5},
}
_OSXSAVE = 27
# The registers that the operating system must save, as bits of XCR0.
_SAVED_REGISTERS = {"avx": 0x06, "avx512f": 0xE6}
# For Linux's AT_HWCAP and AT_HWCAP2, the bit of each feature.
_ARM_BITS = {16: {"fp-armv8": 0, "neon": 1, "fullfp16": 10, "dotprod": 20}, 26: {"bf16": 14}}

_V2 = "sse3 ssse3 sse4.1 sse4.2 popcnt"
_V3 = f"{_V2} avx avx2 bmi bmi2 f16c fma"
_V4 = f"{_V3} avx512f avx512bw avx512cd avx512dq avx512vl"
_ICE_LAKE = f"{_V4} avx512vbmi avx512vnni"
_NEON = "fp-armv8 neon"
_DOT = f"{_NEON} fullfp16 dotprod"
_GROUPS = [
    (_X86, "x86-64-v2", _V2),
    (_X86, "x86-64-v3 haswell broadwell skylake znver1 znver2 znver3", _V3),
    (_X86, "alderlake", f"{_V3} avxvnni"),
    (_X86, "x86-64-v4 skylake-avx512", _V4),
    (_X86, "cascadelake", f"{_V4} avx512vnni"),
    (_X86, "icelake-server", _ICE_LAKE),
    (_X86, "znver4", f"{_ICE_LAKE} avx512bf16"),
    (_X86, "sapphirerapids znver5", f"{_ICE_LAKE} avx512bf16 avxvnni"),
    (_ARM, "aarch64 cortex-a53 cortex-a72", _NEON),
    (_ARM, "cortex-a55 cortex-a76 cortex-a78 neoverse-n1", _DOT),
    (_ARM, "neoverse-n2 neoverse-v1 neoverse-v2", f"{_DOT} bf16"),
]
PROCESSORS = {
    name: Target(triple, "generic" if name == "aarch64" else name, frozenset(features.split()))
    for triple, names, features in _GROUPS
    for name in names.split()
}


def target_for(processor: str | None) -> Target:
    if processor is not None:
        return PROCESSORS[processor]
    host = host_target()
    if "linux" not in host.triple or not (host.is_x86 or host.is_arm):
        raise ValueError(
            "For 'export', a native object is for Linux on x86-64 or aarch64, and this machine is "
            f"{host.triple}. Name another with 'processor'."
        )
    groups = (_X86_BITS if host.is_x86 else _ARM_BITS).values()
    testable = {feature for bits in groups for feature in bits}
    return dataclasses.replace(host, features=host.features & testable)


def baseline_of(target: Target) -> Target:
    """The oldest processor of the same kind, for the code that runs before the test."""
    oldest = Target(target.triple, "x86-64", frozenset())
    return oldest if target.is_x86 else PROCESSORS["aarch64"]


def feature_tests(code: Code, target: Target) -> Iterator[tuple[str, Register]]:
    """Each feature that `target` needs, and whether the running processor has it."""
    if target.is_x86:
        groups = [(_cpuid(code, *place), bits) for place, bits in _X86_BITS.items()]
    else:
        groups = [
            (code.library_call("getauxval", code.constant(kind)), bits)
            for kind, bits in _ARM_BITS.items()
        ]
    for word, bits in groups:
        for feature in filter(target.features.__contains__, bits):
            has_it = (word >> bits[feature] & 1).differs(0)
            if mask := _SAVED_REGISTERS.get(feature):
                has_it &= (_saved_registers(code) & mask).equals(mask)
            yield feature, has_it


def _instruction(code: Code, text: str, results: str, *operands: int) -> list[Register]:
    """`results` has a letter for each register that it writes. It reads the last of EAX and ECX."""
    integer, inputs = ir.IntType(32), ["{ax}", "{cx}"][-len(operands) :]
    kind = ir.FunctionType(ir.LiteralStructType([integer] * len(results)), [integer] * len(inputs))
    constraints = ",".join([*(f"={{{letter}x}}" for letter in results), *inputs])
    found = code.builder.asm(kind, text, constraints, list(map(integer, operands)), True)
    parts = (code.builder.extract_value(found, n) for n in range(len(results)))
    return [Register(code, part, UINT32) for part in parts]


def _cpuid(code: Code, leaf: int, subleaf: int, result: int) -> Register:
    """Beyond its highest leaf a processor repeats another, so that counts as no features."""
    highest = _instruction(code, "cpuid", "abcd", 0, 0)[_EAX]
    return code.select(
        highest >= leaf, _instruction(code, "cpuid", "abcd", leaf, subleaf)[result], 0
    )


def _saved_registers(code: Code) -> Register:
    saved = Variable(code.constant(0, UINT32))
    with code.when((_cpuid(code, 1, 0, _ECX) >> _OSXSAVE & 1).differs(0)):
        saved.set(_instruction(code, "xgetbv", "ad", 0)[0])
    return saved.get()
