"""Buffers, the state dict and its hooks, conversion, and CellDict."""

import copy

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, Tensor, nn
from tests.contexts import within_context


class Scaler(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight = Parameter(Tensor([2.0]))
        self.register_buffer("shift", Tensor([1.0]))
        self.register_buffer("calls", Tensor([0]), persistent=False)
        self.register_buffer("unset", None)

    def construct(self, x):
        self.calls.add_(1)
        return x * self.weight + self.shift


def test_buffers_are_state_but_not_weights():
    net = nn.SequentialCell(Scaler())
    net[0].register_buffer("frozen", Parameter(Tensor([3.0])))
    assert list(net.state_dict()) == ["0.weight", "0.shift", "0.frozen"]
    assert list(net.parameters_dict()) == ["0.weight"]
    assert [name for name, _ in net.named_buffers()] == ["0.shift", "0.calls", "0.frozen"]
    assert list(net.buffers(recurse=False)) == []
    assert net.get_buffer("0.shift") is net.get_sub_cell("0").shift
    del net[0]._buffers["frozen"]
    net[0].shift = Parameter(Tensor([1.0]))
    assert list(copy.deepcopy(net)[0]._buffers) == ["calls", "unset"]
    assert len(net.trainable_params()) == 2


def test_a_shared_buffer_is_listed_once_unless_asked():
    net = nn.SequentialCell([Scaler()] * 2)
    assert len(list(net.named_buffers())) == 2
    assert len(list(net.named_buffers(remove_duplicate=False))) == 4


@pytest.mark.parametrize(
    ("act", "error"),
    [
        (lambda net: net.register_buffer("weight", None), KeyError),
        (lambda net: net.register_buffer("a.b", None), KeyError),
        (lambda net: net.register_buffer("a", 1.0), TypeError),
        (lambda net: setattr(net, "shift", 1.0), TypeError),
        (lambda net: net.get_buffer("weight"), AttributeError),
        (lambda net: net.get_sub_cell("shift"), AttributeError),
        (lambda net: net.to(ms.int32), TypeError),
        (lambda net: net.to("Ascend"), ValueError),
        (lambda net: net.set_jit_config("O1"), TypeError),
    ],
)
def test_refusals(act, error):
    with pytest.raises(error):
        act(Scaler())


def test_a_call_sees_buffers_that_were_replaced_loaded_or_converted(mode):
    net, x = Scaler(), Tensor([1.0])
    assert net(x).item() == 3
    net.shift = Tensor([5.0])
    assert net(x).item() == 7
    net.load_state_dict({"weight": np.float32([1]), "shift": Tensor([9.0])})
    assert net(x).item() == 10
    weight = net.weight
    assert net.to("CPU", ms.float64) is net
    assert (net(x).dtype, net.shift.dtype, net.calls.dtype) == (ms.float64, ms.float64, ms.int64)
    assert net.weight is weight and net.calls.item() == 4
    assert net.to(x).weight.dtype is ms.float32


@pytest.mark.filterwarnings("ignore:.*changes .shift.")
def test_a_buffer_may_be_registered_again_during_a_call(mode, lenient):
    class Doubling(Scaler):
        def construct(self, x):
            self.register_buffer("shift", self.shift * 2)
            return x + self.shift

    net = Doubling()
    assert [net(Tensor([0.0])).item() for _ in range(3)] == [2, 4, 8]


def test_extra_state_is_saved_and_loaded():
    class Tagged(Scaler):
        def get_extra_state(self):
            return {"tag": self.tag}

        def set_extra_state(self, state):
            self.tag = state["tag"]

    source, target = Tagged(), Tagged()
    source.tag = "first"
    target.load_state_dict(source.state_dict())
    assert target.tag == "first"
    assert Scaler().load_state_dict(source.state_dict(), False) == ([], ["_extra_state"])


def test_hooks_rename_keys_on_the_way_out_and_in():
    def outward(cell, state, prefix, metadata):
        state[f"{prefix}old"] = state.pop(f"{prefix}shift")

    def inward(cell, state, prefix, *others):
        state[f"{prefix}shift"] = state.pop(f"{prefix}old") + 1

    net, seen = nn.SequentialCell(Scaler()), []
    net[0].register_state_dict_pre_hook(lambda cell, prefix, keep_vars: seen.append(prefix))
    handle = net[0].register_state_dict_post_hook(outward)
    net[0].register_load_state_dict_pre_hook(inward)
    saved = net.state_dict()
    net.load_state_dict(saved)
    assert (list(saved), seen, net[0].shift.item()) == (["0.weight", "0.old"], ["0."], 2)
    handle.remove()
    assert "0.shift" in net.state_dict()


def test_a_hook_may_excuse_missing_keys():
    net, partial = Scaler(), {"weight": Tensor([4.0])}
    with pytest.raises(RuntimeError, match=r"missing.*shift"):
        net.load_state_dict(partial)
    assert net.weight.item() == 2
    net.register_load_state_dict_post_hook(lambda cell, keys: keys.missing_keys.clear())
    net.load_state_dict(partial)
    assert net.weight.item() == 4


def test_a_backward_pre_hook_changes_the_gradient_of_the_output(mode):
    net, seen = Scaler(), []
    net.register_backward_hook(lambda cell, inputs, outputs: seen.append(outputs[0].item()))
    handle = net.register_backward_pre_hook(lambda cell, grads: (grads[0] * 10,))
    assert ms.grad(net)(Tensor([1.0])).item() == 20
    handle.remove()
    assert ms.grad(net)(Tensor([1.0])).item() == 2
    assert seen == [10, 1]


def test_compiling_runs_nothing_and_spares_the_first_call_its_trace(traced):
    net = Scaler()
    with within_context(mode=ms.GRAPH_MODE):
        net.compile(Tensor([1.0]))
        assert (traced(), net.calls.item()) == (1, 0)
        assert (net(Tensor([1.0])).item(), traced()) == (3, 1)
    net.set_jit_config(ms.JitConfig("O1"))
    assert net.jit_config_dict["jit_level"] == "O1" and Scaler().jit_config_dict == {}


class Heads(nn.Cell):
    def __init__(self):
        super().__init__()
        self.heads = nn.CellDict({})
        self.heads.update([("a", Scaler())])

    def construct(self, x):
        return sum(self.heads[key](x) for key in self.heads)


def test_a_dict_of_cells(mode):
    net, x = Heads(), Tensor([1.0])
    assert net(x).item() == 3
    net.heads["b"] = Scaler()
    assert net(x).item() == 6
    outer = nn.SequentialCell(net)
    net.heads["c"] = last = Scaler()
    assert list(outer.parameters_dict()) == [f"0.heads.{key}.weight" for key in "abc"]
    assert net.heads.pop("c") is last
    del net.heads["a"]
    assert (list(net.heads.keys()), len(net.heads), "a" in net.heads) == (["b"], 1, False)
    assert net(x).item() == 3
    with pytest.raises(KeyError):
        net.heads["keys"] = Scaler()
    with pytest.raises(TypeError):
        net.heads["d"] = 1
    net.heads.clear()
    assert not net.heads.values()


def test_weights_have_values_even_if_they_need_none():
    with nn.utils.no_init_parameters():
        assert nn.Dense(2, 2).weight.asnumpy().any()
