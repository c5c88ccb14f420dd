import pytest

from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import new_symbol
from sporule_compiler.ir.graph import Graph, TensorType, Value
from sporule_compiler.ir.printer import format_graph
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.ir.verifier import InvalidGraphError, verify
from sporule_runtime.dtypes import INT32
from tests.compiler.graphs import argument, build


def test_printing():
    x, state = argument(2, 3), argument(3, 2)
    primitives.exp(x)
    with originating(Origin("Transpose", "models/net.py", 12)):
        turned = primitives.transpose(x, [1, 0])
    graph = verify(Graph((x, state), (turned, turned + state), updates=(1,)))
    assert format_graph(graph).splitlines() == [
        "graph(%0: float32[2, 3], %1: float32[3, 2]):",
        "  %2: float32[3, 2] = Transpose[order=(1, 0)](%0)  # Transpose at net.py:12",
        "  %3: float32[3, 2] = Add(%2, %1)",
        "  update %1 = %3",
        "  return %2",
    ]


def test_printing_shows_symbols_and_what_they_must_meet():
    depth = new_symbol()
    lines = format_graph(build(primitives.matmul, (2, depth), (3, 4))).splitlines()
    assert lines[0] == f"graph(%0: float32[2, {depth}], %1: float32[3, 4]):"
    assert lines[1] == f"  require {depth} - 3 == 0"


def too_young(x):
    result = -x
    result.operands = (-x,)
    return Graph((x,), (result,))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda x: Graph((x,), (x + argument(2),)), "not an input"),
        (too_young, "before one of its operands"),
        (
            lambda x: Graph((x,), (Value(primitives.negate, (x,), TensorType((2,), INT32)),)),
            r"should have the type float32\[2\]",
        ),
        (
            lambda x: Graph((x,), (Value(primitives.add, (x, primitives.cast(x, INT32)), x.type),)),
            "cannot take",
        ),
        (lambda x: Graph((x,), (-x, x + x), updates=(0, 0)), "updated twice"),
        (lambda x: Graph((x,), (primitives.cast(x, INT32),), updates=(0,)), "cannot update"),
    ],
)
def test_the_verifier_refuses(spoil, words):
    with pytest.raises(InvalidGraphError, match=words):
        verify(spoil(argument(2)))
