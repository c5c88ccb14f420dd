"""Nests as text."""

from collections.abc import Iterable, Mapping, Sequence

from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.ir.printer import describe
from sporule_compiler.primitives.sources import Constant, SizeValue
from sporule_compiler.schedule.nest import (
    Argument,
    Buffer,
    Factor,
    Load,
    Nest,
    Position,
    Store,
    Term,
    Tile,
)


def name_buffers(nests: Iterable[Nest]) -> dict[Buffer, str]:
    """Inputs and outputs are tensors, numbered by their slots."""
    buffers = dict.fromkeys(x for nest in nests for x in nest.reads() + nest.writes())
    temporaries = [buffer for buffer in buffers if buffer.slot is None]
    names = {buffer: f"temporary{number}" for number, buffer in enumerate(temporaries)}
    return {buffer: names.get(buffer, f"tensor{buffer.slot}") for buffer in buffers}


def _sum(steps: Iterable[tuple[Dim, str]], offset: Dim) -> str:
    parts = [name if step == 1 else f"{_grouped(step)}*{name}" for step, name in steps if step != 0]
    if offset != 0 or not parts:
        parts.append(str(offset))
    return " + ".join(parts)


def _grouped(dim: Dim) -> str:
    return f"({dim})" if " " in str(dim) else str(dim)


def _factor(factor: Factor, name: str, free: str) -> str:
    groups = {"batch": factor.batch, free: factor.free, "depth": factor.depth}
    axes = [(f"{label}{n}", *x) for label, group in groups.items() for n, x in enumerate(group)]
    index = _sum(((step, label) for label, _, step in axes), factor.offset)
    return f"{name}[{index}] for {', '.join(f'{label} < {size}' for label, size, _ in axes)}"


def _statement(number: int, term: Term, axes: Sequence[str], names: Mapping[Buffer, str]) -> str:
    operands = [f"v{operand}" for operand in term.operands]
    index = _sum(zip(term.at.steps, axes), term.at.offset) if term.at else ""
    name = names[term.buffer] if term.buffer else ""
    match term.operation, term.subject:
        case Store(combine), _:
            place = f"{name}[{' + '.join([index, *operands[1:]])}]"
            value = f"{describe(combine)}({place}, {operands[0]})" if combine else operands[0]
            return f"{place} = {value}"
        case Load(masked, shifted), _:
            index += f" + {operands[-1]}" if shifted else ""
            value = f"{name}[{index}]" + (f" if {operands[0]}" if masked else "")
        case Position(), _:
            value = index
        case Argument(), Constant(given) | SizeValue(given):
            value = str(given)
        case Tile(), _:
            value = "sum(left * right, over depth)"
        case _:
            value = f"{describe(term.operation)}({', '.join(operands)})"
    return f"v{number}: {term.dtype} = {value}"


def format_nest(nest: Nest, names: Mapping[Buffer, str]) -> str:
    axes = [f"{'r' if axis.is_reduced else 'i'}{n}" for n, axis in enumerate(nest.axes)]
    lines = [
        f"{side} = {_factor(factor, names[factor.buffer], free)}"
        for factor, side, free in zip(nest.factors or (), ("left", "right"), ("row", "column"))
    ]
    if nest.scales:
        lines.append(f"in blocks, with the scales in {' and '.join(names[x] for x in nest.scales)}")
    if nest.winograd:
        lines.append(f"by {describe(nest.winograd)}")
    loops = (f"{name} < {x.size} ({x.role.name.lower()})" for name, x in zip(axes, nest.axes))
    lines.append(f"for {', '.join(loops)}:" if axes else "once:")
    lines += [f"  {_statement(n, term, axes, names)}" for n, term in enumerate(nest.terms)]
    return "\n".join(lines)


def format_nests(nests: Sequence[Nest]) -> str:
    names = name_buffers(nests)
    return "\n\n".join(f"# {n}\n{format_nest(nest, names)}" for n, nest in enumerate(nests))
