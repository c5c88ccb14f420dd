"""Each transform, in both modes, against derivatives worked out by hand."""

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, Tensor, nn, ops

pytestmark = pytest.mark.usefixtures("mode")
X, Y = np.float32([1, 2]), np.float32([3, -4])


def close(got, expected):
    if isinstance(expected, tuple):
        assert isinstance(got, tuple) and len(got) == len(expected)
        for pair in zip(got, expected):
            close(*pair)
    else:
        assert got.shape == np.shape(expected)
        np.testing.assert_allclose(got.asnumpy(), expected, rtol=1e-5, atol=1e-6)


@pytest.fixture(params=["plain", "jit"])
def run(request):
    """Calls a function of X and Y, by itself or inside a graph."""
    wrap = ms.jit if request.param == "jit" else lambda function: function
    return lambda function: wrap(function)(Tensor(X), Tensor(Y))


class Product(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight = Parameter(Tensor([2.0, 5.0]))

    def construct(self, x, y):
        return x * y * self.weight


W = np.float32([2, 5])


def pair(x, y):
    return x * y, ops.sin(x)


@pytest.mark.parametrize(
    ("get_all", "get_by_list", "expected"),
    [
        (False, False, lambda s: s * Y * W),
        (True, False, lambda s: (s * Y * W, s * X * W)),
        (False, True, lambda s: (s * X * Y,)),
        (True, True, lambda s: ((s * Y * W, s * X * W), (s * X * Y,))),
    ],
)
def test_grad_operation(run, get_all, get_by_list, expected):
    net = Product()
    weights = ms.ParameterTuple(net.trainable_params())
    plain, seeded = (ops.GradOperation(get_all, get_by_list, flag) for flag in (False, True))
    close(run(lambda x, y: plain(net, weights)(x, y)), expected(1))
    close(run(lambda x, y: seeded(net, weights)(x, y, y)), expected(Y))
    close(run(lambda x, y: seeded(net, weights)(x, y=y, sens=x)), expected(X))


def test_grad_operation_passes_over_what_is_not_a_tensor(run):
    gradient = ops.GradOperation(get_all=True)(lambda x, power, y: x**power * y)
    close(run(lambda x, y: gradient(x, 2, y)), (2 * X * Y, X * X))
    with pytest.raises(ValueError, match="'sens' must hold 2 tensors"):
        ops.GradOperation(sens_param=True)(pair)(*[Tensor(X)] * 3)


def test_get_grad(run):
    net = Product()
    gradient = ms.grad(net, (0, 1), [net.weight], return_ids=True)
    close(run(lambda x, y: ms.get_grad(gradient(x, y), 1)), X * W)
    close(run(lambda x, y: ms.get_grad(gradient(x, y), net.weight)), X * Y)


def test_vjp(run):
    net = Product()
    close(run(lambda x, y: ms.vjp(pair, x, y)[1](y, x)), (Y * Y + X * np.cos(X), X * Y))
    close(run(lambda x, y: ms.vjp(pair, x, y, has_aux=True)[::2]), (X * Y, np.sin(X)))
    close(run(lambda x, y: ms.vjp(net, x, y, weights=[net.weight])[1](x)[1]), (X * X * Y,))
    close(run(lambda x, y: nn.Vjp(pair)(x, y, (y, x))[1][1]), X * Y)


def test_a_vjp_is_of_the_values_that_the_call_saw():
    net = Product()
    result, pull_back = ms.vjp(net, Tensor(X), Tensor(Y))
    net.weight.set_data(Tensor([0.0, 0.0]))
    result[0] = 9
    close(pull_back(Tensor(X))[0], X * Y * W)


def test_jvp_and_linearize(run):
    expected = (X * Y, np.sin(X)), (Y * Y + X * X, np.cos(X) * Y)
    close(run(lambda x, y: ms.jvp(pair, (x, y), (y, x))), expected)
    close(run(lambda x, y: nn.Jvp(pair)(x, y, (y, x))), expected)
    close(run(lambda x, y: ops.linearize(pair, (x, y))[1]((y, x))), expected[1])
    close(run(lambda x, y: ms.jvp(pair, (x, y), (y, x), True)), (X * Y, expected[1][0], np.sin(X)))


def test_jet_and_derivative(run):
    def curve(x, y):
        return ops.jet(ops.exp, x, ops.stack([y, x, y * 0]))

    terms = np.exp(X) * [Y, Y * Y + X, Y**3 + 3 * X * Y]
    close(run(curve), (np.exp(X), terms))
    close(run(lambda x, y: ops.derivative(ops.sin, x, 5)), (np.sin(X), np.cos(X)))
    close(run(lambda x, y: ops.derivative(lambda a, b: a * b * b, (x, y), 2)[1]), 4 * Y + 2 * X)


@pytest.mark.parametrize("jacobian", [ms.jacrev, ms.jacfwd])
def test_jacobians(run, jacobian):
    zero = np.zeros((2, 2))
    close(run(jacobian(pair, (0, 1))), ((np.diag(Y), np.diag(X)), (np.diag(np.cos(X)), zero)))
    close(run(jacobian(pair, 1, has_aux=True)), (np.diag(X), np.sin(X)))
    outer = jacobian(lambda x, y: x[:, None] * ops.concat([y, y[:1]]))
    close(run(outer), np.einsum("ik,j->ijk", np.eye(2), [3, -4, 3]))
    hessian = ms.jacfwd(jacobian(lambda x, y: (x * y).sum() ** 2))
    close(run(hessian), 2 * np.outer(Y, Y))


def test_vmap_axes(run):
    table = np.arange(6, dtype=np.float32).reshape(2, 3)
    mapped = ms.vmap(lambda row, y: (row * y, y, row.sum()), (1, None), (1, None, 0))
    close(run(lambda x, y: mapped(Tensor(table), y)), (table * Y[:, None], Y, table.sum(0)))
    close(run(ms.vmap(ms.vmap(ops.mul, (None, 0)), (0, None))), np.outer(X, Y))
    with pytest.raises(ValueError, match=r"differ in size: \(2, 3\)"):
        ms.vmap(ops.mul, (0, 1))(Tensor(table), Tensor(table))
    with pytest.raises(ValueError, match="differs between rows"):
        ms.vmap(ops.sin, 0, None)(Tensor(X))


def test_vmap_gives_the_gradient_of_each_sample():
    ms.set_seed(0)
    net = nn.SequentialCell(
        nn.Conv2d(2, 3, 3), nn.MaxPool2d(2, 2), nn.Flatten(), nn.Dense(12, 4), nn.LayerNorm([4])
    )
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True)
    gradient = ms.grad(lambda x, y: loss(net(x[None]), y[None]), None, net.trainable_params())
    images, labels = Tensor(np.random.randn(3, 2, 4, 4), ms.float32), Tensor([1, 3, 0])
    expected = zip(*(gradient(*sample) for sample in zip(images, labels)))
    for got, rows in zip(ms.vmap(gradient)(images, labels), expected, strict=True):
        np.testing.assert_allclose(got.asnumpy(), ops.stack(rows).asnumpy(), 1e-4, 1e-5)


def test_vmap_over_control_flow(run):
    def grow(x, y):
        while x < 5:
            x = x * 2 if y > 0 else x * x
        return x

    close(run(ms.vmap(grow)), [8, 16])
    close(run(ms.grad(ms.vmap(grow))), [8, 32])
    close(run(ms.vmap(ms.grad(grow))), [8, 32])


def test_vmap_writes_as_a_loop_would():
    rows, total = Parameter(Tensor(X)), Parameter(Tensor(0.0))
    ms.vmap(ops.assign_add)(rows, Tensor(Y))
    close(rows, X + Y)
    close(ms.vmap(lambda x: ops.assign_add(total, x) * 1)(Tensor(X)), [1, 3])


def test_vmap_gives_each_row_to_its_own_cell(run):
    cells = nn.CellList([Product(), Product()])
    cells[1].weight.set_data(Tensor([1.0, 1.0]))
    close(run(ms.vmap(cells, (0, None))), [Y * W, 2 * Y])


class Clipped(Product):
    def bprop(self, x, y, out, dout):
        if x.sum() > 0:
            dout = dout * self.weight
        return (dout * x * x, out), {self.weight: dout + 1}


class InNumPy(Product):
    def bprop(self, x, y, out, dout):
        return Tensor(np.clip(dout.asnumpy(), -1, 1)), None


def test_bprop(run):
    net = Clipped()
    gradient = ms.grad(lambda x, y: net(x, y) * 2, (0, 1), net.weight)
    close(run(gradient), ((2 * W * X * X, X * Y * W), 2 * W + 1))
    close(run(ms.grad(ms.grad(net))), 2 * W * X)
    close(
        run(ms.vmap(lambda a, b: ms.grad(net)(a * Tensor(X), Tensor(Y)))),
        [W * X * X, 4 * W * X * X],
    )


def test_bprop_in_numpy(run):
    net = InNumPy()
    close(run(ms.grad(lambda x, y: net(x, y) * y, (0, 1))), ([1, -1], X * Y * W))


def test_custom_vjp(run):
    rounded = ops.custom_vjp(ops.floor)
    rounded.defbwd(lambda x, out, dout: dout)
    close(run(ms.grad(lambda x, y: rounded(x * 0.7) * y)), 0.7 * Y)


def test_recompute_changes_no_result():
    net = nn.SequentialCell(nn.Dense(2, 16), nn.Dropout(p=0.5), nn.GELU(), nn.Dense(16, 1))
    gradient, results = ms.grad(net.set_train(), 0, net.trainable_params()), []
    for _ in range(2):
        ms.set_seed(1)
        results.append(gradient(Tensor([X, Y])))
        net.recompute()
    close(results[1][0], results[0][0].asnumpy())
    close(results[1][1], tuple(x.asnumpy() for x in results[0][1]))


def test_forward_hooks(run):
    net = Product()
    before = net.register_forward_pre_hook(lambda cell, inputs: (inputs[0] + 1, inputs[1]))
    net.register_forward_hook(lambda cell, inputs, output: output + inputs[0])
    close(run(net), (X + 1) * (Y * W + 1))
    before.remove()
    close(run(net), X * (Y * W + 1))


def test_backward_hooks(run):
    net, seen = Product(), []

    def hook(cell, grad_input, grad_output):
        seen.append((grad_input, grad_output))
        return grad_input[0] * 10, grad_input[1]

    handle = net.register_backward_hook(hook)
    gradient = ms.grad(lambda x, y: net(x, y) * 2)
    for _ in range(2):
        close(run(gradient), 20 * Y * W)
    close(tuple(seen), (((2 * Y * W, 2 * X * W), ([2, 2],)),) * 2)
    handle.remove()
    close(run(gradient), 2 * Y * W)


def test_forward_value_and_grad(run):
    close(run(nn.ForwardValueAndGrad(Product(), get_all=True)), (X * Y * W, (Y * W, X * W)))


def test_maps_and_overloads(run):
    scale = ops.MultitypeFuncGraph("scale")

    @scale.register("Number", "Tensor")
    def by_number(factor, x):
        return x * factor if x[1] > 0 else x

    @scale.register("Tensor", "Tensor")
    def by_tensor(factor, x):
        return x + factor

    close(run(lambda x, y: ops.HyperMap()(ops.partial(scale, 3), (x, [y]))), (3 * X, (Y,)))
    close(run(lambda x, y: ops.Map(scale)((2, y), (x, x))), (2 * X, X + Y))
    with pytest.raises(ValueError, match=r"'scale'.*str"):
        scale("a", 1)


def test_small_helpers(run):
    @ops.constexpr
    def repeats(shape):
        return shape[0] * 2

    def program(x, y):
        both = ops.make_tuple(x, ops.depend(y, x))
        return ops.tuple_getitem(both, 1) * repeats(x.shape)

    close(run(program), Y * 4)


def test_a_changed_function_inside_a_stored_transform_is_seen():
    class Outer(nn.Cell):
        def __init__(self):
            super().__init__()
            self.gradient = ms.grad(lambda x: x * factors[0])

        def construct(self, x):
            return self.gradient(x)

    factors, outer = [2], Outer()
    close(outer(Tensor(X)), [2, 2])
    factors[0] = 3
    close(outer(Tensor(X)), [3, 3])
