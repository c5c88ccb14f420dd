import inspect

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, Tensor, nn, ops


@pytest.fixture(autouse=True)
def hunting():
    ms.set_context(stop_at_nan=True)
    yield
    ms.set_context(stop_at_nan=False)


def line_of(subject, text):
    lines, start = inspect.getsourcelines(subject)
    return f"{__file__}:{start + next(n for n, line in enumerate(lines) if text in line)}"


def message_of(function, *inputs):
    with pytest.raises(FloatingPointError) as caught:
        function(*map(Tensor, inputs))
    return str(caught.value)


class Roots(nn.Cell):
    def __init__(self):
        super().__init__()
        self.scale = Parameter(Tensor([1.0, 1.0]))

    def construct(self, x):
        first = ops.sqrt(x * self.scale + 4)
        second = ops.sqrt(x * x * self.scale)
        return (ops.log(first + second) * 0).sum()


def test_the_first_op_to_give_a_nan_is_named(mode):
    message = message_of(Roots(), [1.0, -5.0])
    assert message == f"For 'Sqrt', the result holds a NaN. (at {line_of(Roots, 'first =')})"


def test_a_gradient_is_named_by_its_forward_line_and_no_state_changes(mode):
    network = Roots()
    step = nn.TrainOneStepCell(network, nn.SGD(network.trainable_params(), 0.1))
    step(Tensor([1.0, 2.0]))
    message = message_of(step, [1.0, 0.0])
    assert message.startswith("For the gradient of 'Sqrt', the result holds a NaN.")
    assert line_of(Roots, "second =") in message
    assert network.scale.tolist() == [1, 1]


def test_a_nan_from_outside_is_told_apart(mode):
    assert message_of(Roots(), [1.0, np.nan]).startswith("For 'Mul', an input already holds a NaN")


def test_a_nan_in_a_later_turn_of_a_loop(mode):
    class Descent(nn.Cell):
        def construct(self, x):
            while x > -9:
                x = ops.log(x)
            return x

    assert line_of(Descent, "ops.log") in message_of(Descent(), 100.0)


def test_an_op_of_the_host(mode):
    class Special(nn.Cell):
        def construct(self, x):
            return ops.igamma(x, x)

    assert line_of(Special, "ops.igamma") in message_of(Special(), [-1.0])


def test_a_nan_that_stays_inside_an_op_is_no_fault(mode):
    class Guarded(nn.Cell):
        def construct(self, x):
            return ops.log1p(x) + ops.exp(ops.log(x)) + 1  # log1p divides 0 by 0 on its way.

    assert Guarded()(Tensor([0.0])).tolist() == [1]


def test_the_switch_reaches_what_has_already_run(mode):
    network, x = Roots(), Tensor([1.0, -5.0])
    for _ in range(2):
        ms.set_context(stop_at_nan=False)
        assert np.isnan(network(x).item())
        ms.set_context(stop_at_nan=True)
        assert "'Sqrt'" in message_of(network, x)
