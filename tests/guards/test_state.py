"""A graph sees every change of Python's state, or else the function runs eagerly and says so."""

import dataclasses
import importlib
import random
import threading
import types
import weakref

import numpy as np
import pytest
import scipy.stats

import sporule as ms
from sporule import Parameter, Tensor, nn, ops

SCALE = 1.0


@dataclasses.dataclass
class Options:
    shift: float = 0.0


class Net(nn.Cell):
    power = 1

    def __init__(self):
        super().__init__()
        self.options, self.table, self.array = Options(), {"terms": [0.0]}, np.zeros(1, np.float32)
        self.mask, self.child = Tensor([1.0]), nn.ReLU()
        self.weight = Parameter(Tensor([1.0]))

    def construct(self, x):
        x = self.child(x * self.weight) ** self.power * SCALE * self.mask + Tensor(self.array)
        return x + self.options.shift + sum(self.table["terms"]) + self.training


CHANGES = {
    "attribute": lambda net, patch: setattr(net, "power", 2),
    "class attribute": lambda net, patch: patch.setattr(Net, "power", 2),
    "global": lambda net, patch: patch.setitem(globals(), "SCALE", 2.0),
    "field": lambda net, patch: setattr(net.options, "shift", 2.0),
    "nested list": lambda net, patch: net.table["terms"].append(2.0),
    "array": lambda net, patch: net.array.fill(2),
    "tensor": lambda net, patch: setattr(net, "mask", Tensor([2.0])),
    "tensor's contents": lambda net, patch: net.mask.asnumpy().fill(2),
    "parameter": lambda net, patch: setattr(net, "weight", Parameter(Tensor([2.0]))),
    "child": lambda net, patch: setattr(net, "child", nn.SequentialCell(nn.ReLU(), nn.Softmax())),
    "training": lambda net, patch: net.set_train(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_takes_effect_on_the_next_call(mode, monkeypatch, change):
    net, x = Net(), Tensor([2.0])
    assert net(x).item() == 2
    CHANGES[change](net, monkeypatch)
    assert net(x).item() == {"child": 1, "training": 3}.get(change, 4)


def test_a_changed_closure_takes_effect(traced):
    compiled = ms.jit(lambda x: x * factor)
    results = []
    for factor in (2, 2, 3):  # noqa: B007
        results.append(compiled(Tensor(1)).item())
    assert (results, traced()) == ([2, 2, 3], 2)


def test_a_dead_weak_proxy_is_harmless(mode):
    class Orphan(Net):
        former = weakref.proxy(Options())

        def construct(self, x):
            return self.former(x, self.table) + self.options.owner if self.training else x + 1

    net = Orphan()
    net.options.owner = weakref.proxy(Options())
    assert net(Tensor(1.0)).item() == 2


def test_changes_behind_a_weak_proxy_take_effect():
    class Settings:
        scale, __repr__ = 2, staticmethod(str)

    settings = Settings()
    for proxy in (weakref.proxy(settings), weakref.proxy(Settings)):
        compiled, results = ms.jit(lambda x, proxy=proxy: x * proxy.scale), []
        for Settings.scale in (2, 3):
            results.append(compiled(Tensor(1)).item())
        assert results == [2, 3]


def test_a_bad_index_changes_no_state(mode):
    class Writer(Net):
        def construct(self, index):
            self.weight[index] = 5

    net = Writer()
    for index in (Tensor([0, 1]), Tensor(-2), Tensor([True, False])):
        with pytest.raises(IndexError):
            net(index)
            ms.runtime.synchronize()
    assert net.weight.tolist() == [1]


def factorial(x):
    return x * factorial(x - 1) if x > 1 else x


def through_numpy(x):
    return Tensor(np.cumsum(x.asnumpy() * [2, 1])[-1] + 12)


def builds_a_list(x):
    parts = []
    while x > 0:
        parts.append(x * 2.4)
        x = x - 1
    return sum(parts)


def without_source():
    scope = {}
    exec("def hidden(x):\n    return x * 6 if x > 0 else x", scope)
    return scope["hidden"]


@pytest.mark.parametrize(
    ("function", "offset"),
    [(factorial, 1), (through_numpy, 1), (builds_a_list, 2), (without_source(), 1)],
)
def test_what_cannot_be_captured_runs_eagerly_and_warns_once(monkeypatch, function, offset):
    compiled, code = ms.jit(function), function.__code__
    place = f"{code.co_filename}:{code.co_firstlineno + offset} "
    with pytest.raises(RuntimeError, match=f"{place}.*SPORULE_STRICT"):
        compiled(Tensor(4.0))
    monkeypatch.setenv("SPORULE_STRICT", "0")
    before = ms.stats()["eager_fallbacks"]
    with pytest.warns(RuntimeWarning, match=place) as caught:
        results = [compiled(Tensor(4.0)).item() for _ in range(5)]
    assert results == pytest.approx([24] * 5)
    assert (len(caught), ms.stats()["eager_fallbacks"] - before) == (1, 5)


@pytest.mark.filterwarnings("ignore:The code at")
def test_effects_on_python_happen_once_for_each_call(lenient):
    state, stream, reference = types.SimpleNamespace(calls=0), random.Random(0), random.Random(0)

    @ms.jit
    def program(x):
        if x > 0:
            state.calls += 1
        return x * stream.random()

    for x in (1.0, -1.0, 2.0):
        assert program(Tensor(x)).item() == pytest.approx(x * reference.random())
    assert state.calls == 2


@pytest.mark.filterwarnings("ignore:The code at")
def test_source_that_was_edited_after_import_is_not_trusted(lenient, tmp_path, monkeypatch):
    path = tmp_path / "edited_module.py"
    path.write_text("def f(x):\n    return x + 1 if x > 0 else x\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited_module")
    path.write_text("def f(x):\n    return x - 1 if x > 0 else x\n")
    assert ms.jit(module.f)(Tensor(5)).item() == 6


@pytest.mark.filterwarnings("ignore:The code at")
def test_transforms_of_what_cannot_be_captured(lenient):
    x = Tensor([2.0, 3.0])
    assert ms.vmap(factorial)(x).tolist() == [2, 6]
    assert ms.jacrev(lambda x: ops.stack([*map(factorial, x)]))(x).tolist() == [[3, 0], [0, 11]]


@pytest.mark.parametrize(
    "draw",
    [
        lambda: np.random.rand(),
        lambda: random.random(),
        lambda module=np.random: module.rand(),
        lambda function=np.random.rand: function(),
        lambda function=random.gauss: function(0, 1),
        lambda: np.random.default_rng().random(),
        lambda: random.SystemRandom().random(),
        lambda: ms.common.initializer.initializer("normal", [1]),
        lambda: scipy.stats.norm.rvs(),
    ],
)
def test_a_draw_by_python_is_never_frozen(draw):
    with pytest.raises(RuntimeError, match="cannot be captured"):
        ms.jit(lambda x: x * draw())(Tensor(1.0))


def test_guards_do_not_wake_a_lazy_attribute_of_a_class():
    class Lazy:
        def __getattr__(self, name):
            raise OSError("There is no driver.")

    class Settings:
        driver = Lazy()

    settings = Settings()
    assert ms.jit(lambda x: x if settings.driver is None else -x)(Tensor(2)).item() == -2


def test_draws_on_another_thread_neither_stop_a_trace_nor_are_undone():
    drawn, start, finish = [], threading.Lock(), threading.Lock()

    def augment():
        start.acquire()
        drawn.append((np.random.rand(), random.random()))
        finish.release()

    @ms.jit
    def step(x):
        start.release()
        finish.acquire()
        return x * np.sqrt(4)

    assert start.acquire() and finish.acquire()
    threading.Thread(target=augment, daemon=True).start()
    assert step(Tensor(1.0)).item() == 2
    assert np.random.rand() != drawn[0][0] and random.random() != drawn[0][1]


def test_a_generator_with_a_seed_of_its_own_gives_a_constant():
    assert ms.jit(lambda x: x * np.random.default_rng(0).integers(3, 4))(Tensor(2)).item() == 6
    assert ms.jit(lambda x: x * np.random.RandomState(0).randint(3, 4))(Tensor(2)).item() == 6


def test_a_read_only_view_follows_its_array():
    view = np.broadcast_to(base := np.ones(1), (2,))
    compiled = ms.jit(lambda x: x * Tensor(view))
    assert compiled(Tensor(1.0)).tolist() == [1, 1]
    base *= 2
    assert compiled(Tensor(1.0)).tolist() == [2, 2]
