"""A graph of each program must give what plain Python gives, on every path."""

import math

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, Tensor, nn, ops

INPUTS = [
    np.array(values, np.float32)
    for values in ([1, 2, 3], [-1, -2, -0.5], [0.25, 0.5, 0.125], [30, 40, 50], [4, -3, 0.5])
]
MERGED, SPLIT = [], []


def merged(program):
    MERGED.append(program)
    return program


def split(program):
    """Its paths cannot be joined, so it takes a graph for each."""
    SPLIT.append(program)
    return program


@merged
def if_else(x):
    if x.sum() > 0:
        y = x * 2
    elif x[0] > -0.75:
        y = x - 1
    else:
        y = x * x
    return y + 1


@merged
def early_returns(x):
    if x[0] > 0:
        if x[1] > 1:
            return x * 3
        x = x + 5
    x = x * x
    if x.sum() > 50:
        return -x
    return x


@merged
def logic(x):
    a = x if x[0] > 0 and not x[1] < 0 else -x
    b = x * x if x[0] > 10 or x[2] < 0 or x[1] else x
    return a + b * (0 < x[0] < 2) + (x[0] > 2 and x[1] > 0)


@merged
def unequal_shapes(x):
    y = x[:2] * 2 if x[0] > 0 else ops.concat([x, x])
    return y * y.shape[0] + y.mean()


@merged
def untaken_path_is_nan(x):
    return ops.log(x) if (x > 0).astype(ms.float32).sum() == 3 else x


@merged
def while_loop(x):
    count = 0
    while abs(x).sum() < 40:
        x = x * 1.5 + 0.25 * x[0]
        count += 1
    return x * count


@merged
def break_continue_else(x):
    total, turn = 0, 0
    while turn < 6:
        turn += 1
        x = x * 1.25
        if x[1] < 0:
            continue
        if x.sum() > 12:
            break
        total = total + x * turn
    else:
        x = x * 100
    return total + x


@merged
def nested_loops(x):
    rounds = Tensor(0)
    while rounds < 3 and x[0] < 20:
        for step in range(rounds + 1):
            while x[0] > 3:
                x = x * 0.5
            if step == 1:
                continue
            x = x + ops.sin(x)
        rounds += 1
    return x


@merged
def return_from_loops(x):
    for scale in (1.5, 2.0, 3.0):
        while True:
            x = x * scale
            if abs(x[0]) > 60:
                return x + scale
            if abs(x[0]) > 4 * scale:
                break
    return -x


@merged
def growing(x):
    rows = x[None]
    while abs(rows).sum() < 30:
        rows = ops.concat([rows, rows[-1:] * 2])
    return rows * rows


@merged
def containers(x):
    parts, table = [x, 2], {"a": x}
    if x[0] > 0:
        parts[0], table["a"] = x * x, table["a"] + 1
        pair = (x, 1.5)
    else:
        parts[1] = 7
        pair = (-x, 2.5)
    return parts[0] * parts[1] + table["a"] + pair[0] * pair[1]


@merged
def closures(x):
    calls = 0

    def halve(y, *, by=2):
        nonlocal calls
        calls += 1
        return y / by if y[0] > 1 else y

    while x[0] > 1:
        x = halve(x, by=3)
    return sum([halve(x * n) for n in range(1, 3)]) * calls


@merged
def writes(x):
    y, position = x * 1, Tensor(0)
    tail = y[1:]
    while position < 3:
        if y[position] > 1:
            y[position] = y[position] * y[0]
        else:
            tail[0] += 1
        position += 1
    return y + tail.sum()


@merged
def temporaries_of_any_kind(x):
    if x[0] > 0:
        scratch = "text"
        y = x * len(scratch)
    else:
        scratch = [x, x]
        y = scratch[0] * scratch[1]
    return y


@merged
def set_only_in_the_loop(x):
    for turn in range(int(abs(x[0])) % 4 + 1):
        last = x * turn
    return last


@merged
def builtins(x):
    low, high = min(x[0], x[1]), max(int(x[2]), 2)
    return low * high + math.sqrt(abs(float(x[0]))) + math.ceil(x[1].item()) + len(x)


@merged
def chosen_by_a_tensor(x):
    index = (x[0] > 0).astype(ms.int32) + (x[0] > 2).astype(ms.int32)
    return (ops.sin, ops.tanh, lambda y: y * y)[index](x) * [1.0, x[0], 3.0][-index]


@merged
def sliced_by_data(x):
    return x[: (x > 0.3).astype(ms.int64).sum()] * 2


@split
def unequal_ranks(x):
    y = x.sum() if x[0] > 0 else x * 2
    return y * 3 if x[1] > 1 else (y, y)


@split
def rank_changes_in_the_first_turn(x):
    total = Tensor(0.0)
    while abs(x[0]) < 9:
        x = x * 2
        total = total + x
    return total


@split
def appends_on_one_path(x):
    parts = [x]
    for scale in (2, 3):
        if x[0] * scale > 2.5:
            parts.append(x * scale)
    return ops.concat(parts)


@split
def writes_to_either(x):
    a, b = x * 2, x * 3
    chosen = a if x[0] > 0 else b
    chosen[0] = 7
    return a + b


@split
def changes_either_list(x):
    a, b = [x], [x * 2]
    chosen = a if x[0] > 0 else b
    chosen.append(x)
    return sum(a) * 5 + sum(b)


@split
def catches(x):
    try:
        if x[0] < 0:
            raise KeyError
        y = x * 2
    except KeyError:
        return x * x
    return y


def assert_same(got, expected):
    if isinstance(expected, tuple):
        assert len(got) == len(expected)
        for pair in zip(got, expected):
            assert_same(*pair)
    else:
        assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(got.asnumpy(), expected.asnumpy(), rtol=2e-5, atol=1e-6)


@pytest.mark.parametrize("program", MERGED + SPLIT, ids=lambda program: program.__name__)
def test_values_and_gradients_are_those_of_plain_python(program, traced):
    compiled = ms.jit(lambda x: program(x))
    for values in INPUTS:
        assert_same(compiled(Tensor(values)), program(Tensor(values)))
    assert (traced() == 1) == (program in MERGED)
    inside = ms.jit(ms.grad(program))
    for values in INPUTS:
        expected = ms.grad(program)(Tensor(values))
        assert_same(inside(Tensor(values)), expected)
        assert_same(ms.grad(compiled)(Tensor(values)), expected)


@pytest.mark.parametrize("program", [if_else, while_loop, nested_loops])
def test_third_derivatives(program):
    def cubed(x):
        return program(x) ** 3

    third = ms.grad(ms.grad(ms.grad(cubed)))
    compiled = ms.jit(third)
    for values in INPUTS[:3]:
        expected = third(Tensor(values)).asnumpy()
        np.testing.assert_allclose(compiled(Tensor(values)).asnumpy(), expected, 1e-4, 1e-9)


class Accumulator(nn.Cell):
    def __init__(self):
        super().__init__()
        self.total = Parameter(Tensor([0.0, 0.0, 0.0]))
        self.turns = Parameter(Tensor(0))
        self.__limit = 3

    def construct(self, x):
        before = self.total * 1
        while self.turns < self.__limit and x[0] > 0:
            if x[1] > 1:
                self.total = self.total + x
            else:
                ops.assign_sub(self.total, x)
            self.turns += 1
        self.turns -= 1
        return before, self.total * 1


class Doubled(Accumulator):
    def construct(self, x):
        if x[2] > 40:
            return super().construct(x * 2)
        return super(Doubled, self).construct(x)  # noqa: UP008


def test_parameters_are_updated_in_branches_and_loops(mode):
    cell, totals = Doubled(), [[3, 6, 9], [3, 6, 9], [2.5, 5, 8.75], [62.5, 85, 108.75]]
    for values, old, new in zip(INPUTS, [[0, 0, 0], *totals], totals):
        assert [part.tolist() for part in cell(Tensor(values))] == [old, new]
    assert len(cell.compile_cache) == (mode == ms.GRAPH_MODE)


def test_an_update_through_a_variable_that_may_be_a_parameter(mode):
    class Net(Accumulator):
        def construct(self, x):
            target = self.total if x[0] > 0 else x * 0
            target += x
            return target * 1

    net = Net()
    for values in INPUTS[:2]:
        assert net(Tensor(values)).tolist() == values.tolist()
    assert net.total.tolist() == [1, 2, 3]


def test_an_error_is_raised_only_on_its_own_path(mode):
    class Net(Accumulator):
        def construct(self, x):
            assert x[0] < 10, "too large"
            if x[0] < 0:
                x = x + Tensor([1.0, 2.0])
            if x[0] > 0.5:
                y = x
            return y

    net = Net()
    assert net(Tensor(INPUTS[0])).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match=r"\(3,\) and \(2,\)"):
        net(Tensor(INPUTS[1]))
    with pytest.raises(UnboundLocalError):
        net(Tensor(INPUTS[2]))
    with pytest.raises(AssertionError, match="too large"):
        net(Tensor(INPUTS[3]))


def test_printing_keeps_program_order_and_happens_once(mode, capsys):
    class Net(nn.Cell):
        def construct(self, x):
            print("start", x.shape)
            while x < 4:
                print(f"x is {x:.1f}", "%d" % x, f"{x} {1}", sep="|")  # noqa: UP031
                x = x * 2
            ops.Print()("end", x)
            return x

    gradient = ms.grad(Net())
    for _ in range(2):
        assert gradient(Tensor(1.0)).item() == 4
        lines = ["start ()", "x is 1.0|1|1.0 1", "x is 2.0|2|2.0 1", "end"]
        lines.append("Tensor(shape=[], dtype=Float32, value= 4.)")
        assert capsys.readouterr().out.splitlines() == lines


def test_random_draws_in_a_loop_are_those_of_eager_code():
    def program(x, count):
        for _ in range(count):
            x = x + ops.dropout(x * 0 + 1, 0.5)
        return x, ops.dropout(x, 0.5)

    results = []
    for function in (program, ms.jit(program)):
        ms.set_seed(3)
        results.append(function(Tensor(np.ones(64, np.float32)), Tensor(3)))
    assert_same(*results)


def test_a_loop_over_a_dynamic_axis_is_traced_once(traced):
    def program(rows):
        state = rows[0] * 0
        for number, row in enumerate(rows):
            state = ops.tanh(state + row * number)
        for position in reversed(range(len(rows))):
            state = state * rows[position]
        return state

    signature = Tensor(shape=[None, 2], dtype=ms.float32)
    compiled = ms.jit(ms.value_and_grad(program), signature)
    for length in (3, 1, 6):
        rows = Tensor(np.random.default_rng(length).normal(size=(length, 2)), ms.float32)
        assert_same(compiled(rows), ms.value_and_grad(program)(rows))
    assert traced() == 1


def test_a_dynamic_loop_that_builds_a_list_is_unrolled():
    def program(rows):
        return ops.concat([rows[0] * 0, *collect(rows)])

    def collect(rows):
        found = []
        for position in range(rows.shape[0]):
            found.append(rows[position] * position)
        return found

    compiled = ms.jit(program, Tensor(shape=[None, 2], dtype=ms.float32))
    for length in (3, 1):
        rows = Tensor(np.ones((length, 2), np.float32))
        assert_same(compiled(rows), program(rows))
