"""A graph is used for as long as what it read stays the same, and watches nothing else."""

import collections
import contextvars
import copy
import dataclasses
import functools
import queue
import threading
import tracemalloc
import types
import warnings

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, nn, ops
from tests.compiler.graphs import function_from


def one():
    return Tensor([1.0])


def test_replaced_code_and_defaults_take_effect():
    def scale(x, factor=2, *, shift=0):
        return x * factor + shift

    graph = ms.jit(lambda x: scale(x))
    assert graph(one()).item() == 2
    scale.__defaults__ = (3,)
    assert graph(one()).item() == 3
    scale.__kwdefaults__["shift"] = 10
    assert graph(one()).item() == 13
    scale.__code__ = (lambda x, factor, *, shift: -x).__code__
    assert graph(one()).item() == -1


def test_the_state_of_pythons_own_objects_takes_effect():
    event, waiting, local = threading.Event(), queue.Queue(), threading.local()
    variable, local.shift = contextvars.ContextVar("variable", default=0), 0
    graph = ms.jit(lambda x: x * event.is_set() + waiting.qsize() + variable.get() + local.shift)
    found = [graph(one()).item()]

    def elsewhere():
        local.shift = 1000
        found.append(graph(one()).item())

    for change in (event.set, functools.partial(waiting.put, 0), lambda: variable.set(100)):
        change()
        found.append(graph(one()).item())
    (thread := threading.Thread(target=elsewhere)).start()
    thread.join()
    assert found == [0, 1, 2, 102, 1002]


class Holder(nn.Cell):
    def __init__(self, config):
        super().__init__()
        self.config = config

    def factor(self, settings):
        return settings.get("scale", 1)

    def construct(self, x):
        settings = self.config
        return x * self.factor(settings) if "scale" in settings else x


class Dotted(dict):
    def __getattr__(self, name):
        return self.get(name)


@dataclasses.dataclass
class Fields:
    table: object
    inner: dict

    def __len__(self):
        return 1

    def __getitem__(self, index):
        return self.table[index]


def ways_to_read(config):
    def helper(x, options):
        return x * options["scale"]

    nested, namespace = {"inner": [config]}, types.SimpleNamespace(**config)
    passed, dotted, defaults = ms.jit(helper), Dotted(config), collections.defaultdict(int, config)
    fields = Fields(config.get("table"), config)
    named = collections.namedtuple("Named", "table inner")(config.get("table"), config)
    return {
        "dataclass": ms.jit(lambda x: x * fields.inner["scale"] / len(fields)),
        "named tuple": ms.jit(lambda x: x * named.inner["scale"]),
        "subclasses": ms.jit(lambda x: x * config["scale"] + dotted.scale - defaults["scale"]),
        "either": ms.jit(lambda x: x * (config or {})["scale"]),
        "item": ms.jit(lambda x: x * config["scale"]),
        "nested": ms.jit(lambda x: x * nested["inner"][0]["scale"]),
        "helper": ms.jit(lambda x: helper(x, options=config)),
        "shape": ms.jit(lambda x: x * config["scale"] + config["table"].shape[0] * 0),
        "cell": ms.jit(Holder(config)),
        "getattr": ms.jit(lambda x: x * config["scale"] + getattr(namespace, "shift", 0)),
        "argument": lambda x: passed(x, config),
    }


@pytest.mark.parametrize("way", ways_to_read({}))
def test_data_that_is_not_read_is_not_copied_or_compared(way, traced):
    config = {"scale": 2, "table": np.zeros(4_000_000), "served": 0}
    graph = ways_to_read(config)[way]
    assert graph(one()).item() == 2
    config["table"][0] = 1
    config["served"] += way != "argument"
    tracemalloc.start()
    graph(one())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert traced() == 1 and peak < 1_000_000
    config["scale"] = 3
    assert graph(one()).item() == 3


READS = [
    "data['table'][1]",
    "data[key][1]",
    "data.get('table').sum()",
    "max(v[-1 + 2 * (v.size > 1)] * (v.size > 1) for v in data.values())",
    "np.sum([*data.values()][:1])",
    "(lambda table, flag: table[1])(**data)",
    "(data if x.ndim else {})['table'][1]",
    "[data][0]['table'][1]",
    "first(data)[1]",
    "data.copy()['table'][1]",
    "5 * (not data['flag'])",
    "eval('data')['table'][1] * len(data) / 2",
    "dotted.table[1]",
    "named.table[1]",
    "fields[1]",
]


@pytest.mark.parametrize("read", READS)
def test_data_that_is_read_is_watched(read):
    data = {"table": np.zeros(10_000), "flag": np.ones(1)}
    others = {"dotted": Dotted(data), "fields": Fields(data["table"], {}), "key": "table", "np": np}
    others["named"] = collections.namedtuple("Named", "table")(data["table"])
    text = f"def first(d):\n    return d[max(d)]\n\ndef program(x):\n    return x + float({read})\n"
    graph = ms.jit(function_from(text, data=data, **others))
    assert graph(one()).item() == 1
    data["table"][1], data["flag"][0] = 5, 0
    assert graph(one()).item() == 6


def meanwhile(write):
    """A function, which no trace sees into, that lets another thread `write` and waits."""
    go, done = threading.Lock(), threading.Lock()
    go.acquire(), done.acquire()
    thread = threading.Thread(target=lambda: (go.acquire(), write(), done.release()))
    thread.start()

    def pause():
        if go.locked() and thread.is_alive():
            go.release()
            done.acquire()
            thread.join()

    return functools.cache(pause)


@pytest.mark.parametrize("inside_branch", [False, True])
def test_a_trace_keeps_what_another_thread_writes_to_what_it_reads(inside_branch):
    config, log, table = {"scale": 1}, [0], np.ones(2)
    owner = types.SimpleNamespace(shift=0)

    def write():
        config["scale"], owner.shift = 2, 10
        log.append(1), table.fill(3)

    pause = meanwhile(write)

    def predict(x):
        y = x * config["scale"] + owner.shift + len(log) + float(table.sum())
        y[0] = y[0] * 1
        if not inside_branch or x.sum() > 0:
            pause()
        return y

    graph = ms.jit(predict)
    graph(one())
    assert (config, log, table[0], owner.shift) == ({"scale": 2}, [0, 1], 3, 10)
    assert graph(one()).item() == 20


@pytest.mark.filterwarnings("ignore:.*runs eagerly")
def test_its_own_write_happens_once_beside_another_threads(lenient):
    counts = {"mine": 0, "theirs": 0}
    pause = meanwhile(lambda: counts.update(theirs=1))

    def count(x):
        pause()
        counts["mine"] += 1
        return x + counts["theirs"]

    assert ms.jit(count)(one()).item() == 2
    assert counts == {"mine": 1, "theirs": 1}


@pytest.mark.filterwarnings("ignore:.*runs eagerly")
@pytest.mark.parametrize("write", ["[row.fill(row[0] + 1) for row in table]", "waiting.put(x * 2)"])
def test_a_write_that_only_a_method_shows_happens_once(write, lenient):
    table, waiting = np.zeros((1, 1)), queue.Queue()
    text = f"def program(x):\n    pause()\n    {write}\n    return x if x.sum() > 0 else -x\n"
    graph = ms.jit(function_from(text, table=table, waiting=waiting, pause=meanwhile(list)))
    graph(one()), graph(one())
    assert table.sum() + sum(x.item() / 2 for x in waiting.queue) == 2


@pytest.mark.parametrize("wrap", [lambda cell: cell.construct, lambda cell: cell, ms.grad])
def test_a_deep_copy_compiles_for_its_own_weights(wrap):
    owner = nn.Cell()
    owner.layer = nn.Dense(1, 1, weight_init="ones", has_bias=False)
    owner.run = ms.jit(wrap(owner.layer))
    assert owner.run(ops.ones((1, 1))).item() == 1
    twin = copy.deepcopy(owner)
    twin.layer.weight.set_data(4.0)
    assert [x.run(ops.ones((1, 1))).item() for x in (twin, owner)] == [4, 1]


@pytest.mark.parametrize("edit", ["x * 3", "x * 2.0", "-x * 2", "x * (2,)[0] * True"])
def test_an_edited_file_is_not_taken_for_the_running_code(edit, tmp_path):
    text = "def program(x):\n    return {} if x.sum() > 0 else x\n"
    (path := tmp_path / "edited.py").write_text(text.format(edit))
    exec(compile(text.format("x * 2"), str(path), "exec"), scope := {})
    with pytest.raises(RuntimeError, match="'program' has no source"):
        ms.jit(scope["program"])(Tensor([1]))


@pytest.mark.parametrize("kind", [float, np.float64])
def test_a_changing_float_becomes_an_input(kind, traced):
    graph = ms.jit(lambda x, options, shift: x / options["temperature"] + shift * (1 / shift))
    for temperature in (0.5, 0.25, 2.0, 4.0, 0.5):
        assert graph(one(), {"temperature": kind(temperature)}, 2.0).item() == 1 / temperature + 1
    assert traced() == 2


def test_a_test_on_a_changing_float_takes_a_graph_for_each_outcome(traced):
    graph = ms.jit(lambda x, rate: x * (1 / rate) if rate > 0 else x.sum())
    rates = [0.5, 0.25, 0.0, 2.0, -1.0, 4.0]
    assert [graph(one(), rate).tolist() for rate in rates] == [[2], [4], 1, [0.5], 1, [0.25]]
    assert traced() == 3


def test_a_changing_float_still_acts_as_python_has_it():
    names = {0.5: 1, 0.25: 2, 0.0: 3}
    lookup = ms.jit(lambda x, key, factor: x * names[key] * factor + len(repr(key)))
    assert [lookup(one(), key, key).item() for key in names] == [3.5, 4.5, 3]
    invert = ms.jit(lambda x, divisor: x * (1 / divisor))
    assert [invert(one(), divisor).item() for divisor in (1.0, 2.0)] == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        invert(one(), 0.0)
    for function in (abs, np.sqrt, lambda t: np.float32(3) * t, lambda t: (t - 2) ** 0.5):

        def make(number, function=function):
            return Tensor(function(number))

        graph = ms.jit(make)
        for number in (2.1, 2.2, np.float64(2.3), np.float64(2.4), 1.0):
            assert repr(graph(number)) == repr(make(number))


def warnings_of(run):
    with warnings.catch_warnings(record=True, action="always") as found:
        for step in range(20):
            run(step)
    return [str(warning.message) for warning in found]


def test_a_function_that_keeps_retracing_says_why_once():
    state = types.SimpleNamespace(step=0)
    by_attribute, by_argument = ms.jit(lambda x: x + state.step), ms.jit(lambda x, n: x + n)

    def change_attribute(step):
        state.step = step
        by_attribute(one())

    for run, cause in [
        (change_attribute, "'step' changed"),
        (lambda step: by_argument(one(), step), "changed from 6 to 7"),
        (lambda step: ms.jit(lambda x: x + 1)(one()), "made anew"),
    ]:
        (message,) = warnings_of(run)
        assert cause in message
    assert not warnings_of(lambda step: by_argument(ops.ones(step), step / 2))


def test_fullgraph_refuses_to_run_eagerly(lenient):
    with pytest.raises(RuntimeError, match="'fullgraph' forbids"):
        ms.jit(fullgraph=True)(lambda x: x.asnumpy())(one())
