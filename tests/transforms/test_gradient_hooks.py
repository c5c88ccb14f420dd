import pytest

import sporule as ms
from sporule import Parameter, Tensor, nn

pytestmark = pytest.mark.usefixtures("mode")


def test_hooks_on_a_parameter_run_in_order_until_they_are_removed(traced):
    weight, seen = Parameter(Tensor([2.0])), []
    gradient = ms.grad(lambda x: weight * x + weight * weight, None, weight)
    assert gradient(Tensor([3.0])).item() == 7
    first = weight.register_hook(lambda grad: grad * 2)
    weight.register_hook(lambda grad: seen.append(grad.item()))
    weight.register_hook(lambda grad: grad + 1)
    assert [gradient(Tensor([x])).item() for x in (3.0, 4.0, 5.0)] == [15, 17, 19]
    assert traced() <= 2
    first.remove()
    assert gradient(Tensor([3.0])).item() == 8
    assert seen == [14, 16, 18, 7]


def test_a_hook_on_an_input():
    gradient = ms.grad(lambda x, y: x * y, (0, 1))
    x, y = Tensor(2.0), Tensor(3.0)
    assert [grad.item() for grad in gradient(x, y)] == [3, 2]
    x.register_hook(lambda grad: grad * 10)
    assert [grad.item() for grad in gradient(x, y)] == [30, 2]
    assert [grad.item() for grad in gradient(y, y)] == [3, 3]


def test_hooks_on_an_activation():
    def loss(x):
        hidden = x * x
        hidden.register_hook(lambda grad: grad + 1)
        hidden.register_hook(lambda grad: grad * 2)
        return hidden * 3 + hidden

    assert [ms.grad(loss)(Tensor(x)).item() for x in (1.0, 2.0)] == [20, 40]


@pytest.mark.filterwarnings("ignore:.*runs eagerly")
def test_a_late_hook_sees_the_earlier_uses(lenient):
    def loss(x):
        hidden = x * 2
        result = hidden * 3
        hidden.register_hook(lambda grad: grad * 0.5)
        return result + hidden

    assert ms.grad(loss)(Tensor(1.0)).item() == 4


def test_a_hook_can_freeze_a_row_in_training():
    layer = nn.Dense(1, 2, weight_init="ones", has_bias=False)
    layer.weight.register_hook(lambda grad: grad * Tensor([[0.0], [1.0]]))
    nn.TrainOneStepCell(layer, nn.SGD(layer.trainable_params(), 0.5))(Tensor([[1.0]]))
    assert layer.weight.tolist() == [[1], [0.5]]


def test_a_hook_must_keep_the_shape():
    x = Tensor([1.0, 2.0])
    x.register_hook(lambda grad: grad.sum())
    with pytest.raises(TypeError, match=r"Tensor of shape \(2,\)"):
        ms.grad(lambda x: x * 2)(x)


@pytest.mark.filterwarnings("ignore:.*runs eagerly")
def test_a_hook_may_use_what_its_function_was_given(lenient):
    def reverse(x, factor):
        hidden = x * 2
        hidden.register_hook(lambda grad: grad * -factor)
        return hidden

    factors = 0.5, 1.5, 2.5, Tensor(3.0)
    assert [ms.grad(reverse)(Tensor(1.0), x).item() for x in factors] == [-1, -3, -5, -6]


def test_a_hook_is_removed_by_the_id_of_its_handle():
    x = Tensor(1.0)
    doubling = x.register_hook(hook=lambda grad: grad * 2).id
    x.register_hook(hook_fn=lambda grad: grad * 3)
    slope = ms.grad(lambda x: x * 5)
    assert slope(x).item() == 30
    Tensor.remove_hook(doubling)
    assert slope(x).item() == 15
