"""Random programs give the same values and gradients in a graph, eagerly and in NumPy.

A program is Python source that serves arrays and tensors alike. `--exhaustive` runs 2,000.
"""

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

import sporule as ms
from sporule import Tensor, ops
from tests.compiler.graphs import function_from

# Matrices have the shape (rows, columns). A `part` has any shape, so it is only ever summed.
MATRICES, ROW, COLUMN, PART = ("a", "b", "c"), "row", "column", "part"
HEAD = """\
def program(x, y, library):
    a, b, c, row, column = x * 1, library.sin(x), x * y, y * 1, x[:, :1] * 1
    total, part, count = (x * x).sum(), x[1:] * 1, 0
"""
RESULT = "return a + b * 2 - c + row * column + total + part.sum() + count"


@st.composite
def terms(draw, depth=2):
    """An expression that broadcasts to a matrix."""
    if not depth or draw(st.booleans()):
        leaves = ["total", "0.75", "count", "part.sum()", "a[::-1]", "b[:, ::-1]", "c[-1]", "x"]
        return draw(st.sampled_from([*MATRICES, ROW, COLUMN, *leaves, "x.shape[0]", "len(y)"]))
    forms = [
        "({0} + {1})",
        "({0} - {1})",
        "({0} * library.tanh({1} + total))",
        "library.sin({0} * b)",
        "(a * {0}).sum(0)",
        "(b + {0}).mean(1)[:, None]",
        "(c * {0}).mean()",
        "(a * {0}).reshape(-1)[::-1].reshape(a.shape)",
        "({0} + a @ (b.swapaxes(0, 1) @ c) * 0.01)",
        "(a * {0} if {2} else b + {1})",
    ]
    return draw(st.sampled_from(forms)).format(
        *draw(st.tuples(*[terms(depth - 1)] * 2, conditions()))
    )


@st.composite
def conditions(draw, depth=1):
    if depth and draw(st.booleans()):
        form = draw(st.sampled_from(["({} and {})", "({} or {})", "(not {})"]))
        return form.format(draw(conditions(0)), draw(conditions(0)))
    subject = draw(
        st.sampled_from(["a[0, 0]", "b.mean()", "c[-1, -1]", "total", "row[0]", "count"])
    )
    return f"{subject} {draw(st.sampled_from('<>'))} {draw(st.sampled_from([-0.3, 0.1, 1.3]))}"


SIMPLE = [
    "{matrix} = library.tanh({other} + {term})",
    "row = ({other} * {term}).mean(0)",
    "column = ({other} - {term}).mean(1)[:, None]",
    "total = library.sin({other} + {term}).sum()",
    "count += 1",
    "{matrix}[0] = ({other} + {term})[-1]",
    "{matrix}[:, ::2] = 0.5",
    "{matrix}[1:] = {other}[:-1]",
    "{matrix}[count % len(x)] = row",
    "{matrix}[{other} > 0.2] = -0.25",
    "view = {matrix}[::-1]; view[:1, 1:] = total",
    "{matrix}.swapaxes(0, 1)[-1] = column[:, 0]",
    "part = {other}[{matrix} > 0.1].reshape(-1, 1) * 2",
    "part = library.tanh({other}[:, 1:] + part.sum())",
    "part = {other}[: count % 3] * 1",
]


@st.composite
def blocks(draw, depth=2, in_loop=False):
    lines = []
    for _ in range(draw(st.integers(1, 3 if depth < 2 else 4))):
        kind = draw(st.sampled_from(["simple"] * 3 + ["if", "jump", "while", "for"] * bool(depth)))
        if kind == "simple":
            matrix, other = draw(st.tuples(*[st.sampled_from(MATRICES)] * 2))
            form = draw(st.sampled_from(SIMPLE))
            lines.append(form.format(matrix=matrix, other=other, term=draw(terms())))
            continue
        inner = [
            "    " + line for line in draw(blocks(depth - 1, in_loop or kind in ("while", "for")))
        ]
        if kind == "if":
            others = ["    " + line for line in draw(blocks(depth - 1, in_loop))]
            lines += [
                f"if {draw(conditions())}:",
                *inner,
                *["else:", *others] * draw(st.booleans()),
            ]
        elif kind == "jump":
            jump = draw(st.sampled_from([RESULT] + ["break", "continue"] * 2 * in_loop))
            lines += [f"if {draw(conditions())}:", *inner, f"    {jump}"]
        elif kind == "while":
            turn = f"turn{depth}"
            head = f"while {turn} < 3 and {draw(conditions())}:"
            lines += [f"{turn} = 0", head, f"    {turn} += 1", *inner]
        else:
            turns = draw(st.sampled_from(["2", "len(x)", "int(a[0, 0] > 0) + 1"]))
            lines += [f"for step in range({turns}):", "    total = total + step", *inner]
    return lines


def compile_program(lines):
    text = HEAD + "".join(f"    {line}\n" for line in [*lines, RESULT])
    return function_from(text), text


def check(lines, is_dynamic, shapes):
    program, text = compile_program(lines)
    eager = ms.value_and_grad(lambda x, y: program(x, y, ops), (0, 1))
    signature = [Tensor(shape=[None] * rank, dtype=ms.float64) for rank in (2, 1)]
    graph = ms.jit(eager, signature if is_dynamic else None)
    for number, shape in enumerate(shapes):
        generator = np.random.default_rng([number, *shape])
        arrays = [generator.normal(size=size) for size in (shape, shape[1])]
        directions = [generator.normal(size=array.shape) for array in arrays]
        expected = program(*arrays, np)
        # A step along the imaginary axis has no rounding error, and takes the same branches.
        slope = program(*(x + 1e-30j * d for x, d in zip(arrays, directions)), np).imag.sum() * 1e30
        found = [way(*map(Tensor, arrays)) for way in (eager, graph)]
        for value, gradients in found:
            np.testing.assert_allclose(value.asnumpy(), expected, 1e-7, 1e-9, err_msg=text)
            along = sum((x.asnumpy() * d).sum() for x, d in zip(gradients, directions))
            np.testing.assert_allclose(along, slope, 1e-6, 1e-7, err_msg=text)
        for a, b in zip(found[0][1], found[1][1]):
            np.testing.assert_allclose(a.asnumpy(), b.asnumpy(), 1e-6, 1e-8, err_msg=text)


@pytest.mark.parametrize("share", range(4))
def test_generated_programs(share, pytestconfig):
    count = 500 if pytestconfig.getoption("exhaustive") else 8
    shapes = st.lists(st.tuples(st.integers(1, 4), st.integers(1, 5)), min_size=2, max_size=3)
    # Shrinking would compile for minutes, and a failure prints its program anyway.
    options = settings(max_examples=count, deadline=None, database=None, phases=[Phase.generate])
    options = settings(options, suppress_health_check=list(HealthCheck))
    seed(share)(options(given(blocks(), st.booleans(), shapes)(check)))()
