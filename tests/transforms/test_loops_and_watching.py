"""Loops as ops, ops that watch a program, recomputation, and subclasses of Primitive."""

import pytest

import sporule as ms
from sporule import Tensor, nn, ops


@pytest.fixture(params=["graph", "eager"])
def run(request):
    return ms.jit if request.param == "graph" else lambda function: function


def test_a_while_loop_has_one_graph_for_any_count(run, traced):
    grow = run(ms.value_and_grad(lambda x: ops.WhileLoop()(lambda y: y < 10, lambda y: y * 2, x)))
    assert [[y.item() for y in grow(Tensor(x))] for x in (1.0, 3.0)] == [[16, 16], [12, 4]]
    assert traced() <= 1


def test_a_counted_loop(run):
    total = run(lambda x, end: ops.ForiLoop()(1, end, lambda index, y: y + x * index, x))
    ends = 4, Tensor(4), Tensor(5), Tensor(0)
    assert [total(Tensor(2.0), end).item() for end in ends] == [14, 14, 22, 2]
    with pytest.raises(TypeError, match="integers"):
        total(Tensor(2.0), "4")


def test_a_scan(run):
    scan = run(lambda x: ops.Scan()(lambda carry, y: (carry + y, carry), x, [1, 2]))
    carry, results = scan(Tensor(1.0))
    assert [x.item() for x in (carry, *results)] == [4, 1, 2]
    assert ops.Scan()(lambda carry, y: (carry + 1, y), 0, None, 2) == (2, [None, None])
    with pytest.raises(ValueError, match="length"):
        ops.Scan()(max, 0, [1], 2)


def test_gradients_are_watched_and_replaced(run):
    seen = []
    watch = ops.HookBackward(lambda grads: seen.append(grads[0].item()))
    clip = ops.InsertGradientOf(lambda grad: grad.clip(-4, 4))
    gradient = run(ms.grad(lambda x, y: clip(watch(x)) * y))
    assert [gradient(Tensor(1.0), Tensor(y)).item() for y in (3.0, 9.0)] == seen == [3, 4]


def test_an_assertion_shows_its_data(run):
    def checked(x):
        ops.Assert(2)(x.min() > 0, [x])
        return x + 1

    assert run(checked)(Tensor([1, 2, 3])).tolist() == [2, 3, 4]
    with pytest.raises(RuntimeError, match=r"false.*\[0 2\]"):
        run(checked)(Tensor([0, 2, 3]))
    with pytest.raises(TypeError, match="one bool"):
        ops.Assert()(Tensor(1.0), [])


def test_recomputing_changes_no_gradient(run):
    layer = nn.Dense(2, 1, weight_init="ones", bias_init="zeros", activation="tanh")
    x = Tensor([[0.25, 0.5]])
    plain = ms.grad(layer, None, layer.weight)(x)
    again = run(ms.grad(lambda x: ms.recompute(layer, x), None, layer.weight))(x)
    assert again.asnumpy() == pytest.approx(plain.asnumpy(), rel=1e-6)
    with pytest.raises(ValueError, match="context_fn"):
        ms.recompute(layer, x, context_fn=print)


class Scale(ops.PrimitiveWithInfer):
    @ops.prim_attr_register
    def __init__(self, factor=2, shape=(1,)):
        self.init_prim_io_names(inputs=["x"], outputs=["y"])

    def infer_shape(self, shape):
        return self.shape

    def infer_dtype(self, dtype):
        return dtype

    def infer_value(self, x):
        return x * self.factor


def test_a_subclass_infers_its_value(run):
    scale = Scale(3)
    gradient = run(ms.grad(lambda x: scale(x)))
    assert gradient(Tensor([1.0])).item() == 3
    scale.add_prim_attr("factor", 5)
    assert gradient(Tensor([1.0])).item() == 5
    assert scale.del_prim_attr("input_names").attrs.keys() == {"factor", "shape", "output_names"}
    with pytest.raises(ValueError, match="infer_shape"):
        scale(Tensor([1.0, 2.0]))


def test_a_subclass_may_name_itself_and_check_its_inputs(run):
    class Negate(ops.Primitive):
        def __init__(self):
            super().__init__("Minus")

        def __call__(self, x):
            return -x if x > 0 else x

    class Vectors(ops.PrimitiveWithCheck):
        def check_shape(self, shape):
            assert len(shape) == 1

    negate = Negate()
    assert (negate.name, run(lambda x: negate(x))(Tensor(2.0)).item()) == ("Minus", -2)
    with pytest.raises(AssertionError):
        Vectors("Vectors")(Tensor(1.0))
    for bodiless in (Vectors("Bare"), ops.Primitive("Bare")):
        with pytest.raises(NotImplementedError, match="Bare has no body"):
            bodiless(Tensor([1.0]))
