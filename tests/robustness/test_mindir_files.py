"""What `load` and `GraphCell` do with files that are damaged, or that ask for too much."""

import json
import shutil

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, nn, ops
from sporule._mindir import schema
from sporule._mindir.messages import FunctionBuilder, ModelBuilder
from sporule_compiler.ir.graph import TensorType
from tests.fresh_process import run_code
from tests.robustness.mindir_files import FILES

VECTOR = TensorType((2,), np.dtype(np.float32))


def test_a_damaged_file_is_refused_or_traced(tmp_path, request):
    count = 10_000 if request.config.getoption("exhaustive") else 300
    printed = run_code(f"""
        from pathlib import Path
        from tests.robustness import mindir_files

        mindir_files.main(Path({str(tmp_path)!r}), {count})
    """)
    report = json.loads(printed.splitlines()[-1])
    assert not report["faults"], "\n".join(report["faults"])
    assert sum(report["counts"].values()) == count and len(report["counts"]) == 3


def built(folder, body):
    """The path of a file whose result is `body(function, x)`."""
    function = FunctionBuilder(model := ModelBuilder(), "main")
    message = model.finish(function.finish(body(function, function.input(VECTOR))))
    (path := folder / "a.mindir").write_bytes(message.SerializeToString())
    return path


def changed(folder, change):
    shutil.copytree(FILES / "mindspore/lenet_variables", folder / "lenet_variables")
    change(model := schema.Model.FromString((FILES / "mindspore/lenet_graph.mindir").read_bytes()))
    (path := folder / "a.mindir").write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize(
    "name",
    "Unheard Custom PyFunc PyExecute Print ScalarSummary AllReduce relu __class__".split(),  # noqa: SIM905
)
def test_only_ops_that_compute_can_be_named(tmp_path, name):
    with pytest.raises(NotImplementedError, match=f"'{name}'"):
        ms.load(built(tmp_path, lambda function, x: function.primitive(name, x)))


def test_an_attribute_reaches_only_the_constructor(tmp_path):
    path = built(tmp_path, lambda function, x: function.primitive("Neg", x, compute=1, _key="a"))
    assert nn.GraphCell(ms.load(path))(ops.ones(2)).tolist() == [-1, -1]


@pytest.mark.parametrize("location", ["../data", "..\\data", "{}/data", "link"])
def test_weights_must_be_inside_the_folder(tmp_path, location):
    def change(model):
        for tensor in model.graph.parameter:
            tensor.external_data.location = location.format(tmp_path)

    path = changed(tmp_path / "model", change)
    shutil.copy(FILES / "mindspore/lenet_variables/data_0", tmp_path / "data")
    path.with_name("link").symlink_to(tmp_path / "data")
    with pytest.raises(ValueError, match="outside its folder"):
        ms.load(path)


def test_a_hubs_cache_may_link_both_files_into_another_folder(tmp_path):
    (tmp_path / "lenet_variables").mkdir()
    for name in ("lenet_graph.mindir", "lenet_variables/data_0"):
        (tmp_path / name).symlink_to(FILES / "mindspore" / name)
    assert len(nn.GraphCell(ms.load(tmp_path / "lenet_graph.mindir")).trainable_params()) == 7


def repeat_weights(model):
    for number in range(50):
        model.graph.parameter.add().CopyFrom(max(model.graph.parameter, key=lambda x: sum(x.dims)))
        model.graph.parameter[-1].name = f"copy_{number}"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x.graph.parameter[0].dims.append(2**50), "bytes for the shape"),
        (lambda x: setattr(x.graph.parameter[0].external_data, "length", 2**50), "too short"),
        (lambda x: setattr(x.graph.parameter[0].external_data, "location", "b"), "'b'.*missing"),
        (repeat_weights, "too short"),
        (lambda x: x.user_info.add(key=schema.VERSION_KEY, value="2"), "newer version"),
        (lambda x: x.graph.node.reverse(), "not defined"),
        (lambda x: setattr(x.graph.node[-1], "op_type", f"REF::{x.graph.name}"), "without end"),
        (lambda x: x.Clear(), "no graph"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, change, cause):
    with pytest.raises(ValueError, match=f"a.mindir.*{cause}"):
        ms.load(changed(tmp_path, change))


def doubling(function, x):
    for _ in range(60):
        x = function.primitive("MakeTuple", x, x)
    return x


def repeated(function, x):
    return function.op("BroadcastTo", x, (2**40, 2))


@pytest.mark.parametrize(
    "body",
    [
        doubling,
        lambda function, x: function.op("ScalarPow", 3, 2**60),
        lambda function, x: function.primitive("SequenceMul", (1,), 2**40),
        lambda function, x: function.op("Split", repeated(function, x), 0, 2**40),
        lambda function, x: function.primitive("Unstack", repeated(function, x)),
    ],
)
def test_a_count_is_not_trusted(tmp_path, body):
    with pytest.raises(ValueError, match=r"parts|64 bits"):
        nn.GraphCell(ms.load(built(tmp_path, body)))(ops.ones(2))


def test_a_loop_with_two_ways_out_runs_eagerly(tmp_path, lenient):
    def body(main, x):
        test, turn, end = (FunctionBuilder(main.model, name) for name in ("test", "turn", "end"))
        for function, limit, following in ((test, 100, turn), (turn, 10, test)):
            y = function.op("Muls", function.input(VECTOR), 2)
            is_small = function.op("LessScalar", function.op("Max", y), limit)
            function.finish(function.choose(is_small, following.name, end.name, [y]))
        end.finish(end.input(VECTOR))
        return main.call(test.name, x)

    with pytest.warns(RuntimeWarning, match="eagerly"):
        assert nn.GraphCell(ms.load(built(tmp_path, body)))(Tensor([1.0, 0.0])).tolist() == [16, 0]


def test_a_long_loop_on_a_number_is_not_unrolled(tmp_path):
    def body(main, x):
        test, turn, end = (FunctionBuilder(main.model, name) for name in ("test", "turn", "end"))
        (y, count), (z, number), (last, _) = (
            (function.input(VECTOR), function.input(VECTOR)) for function in (test, turn, end)
        )
        goes_on = test.op("ScalarLt", count, 200_000)
        test.finish(test.choose(goes_on, turn.name, end.name, [y, count]))
        following = turn.op("AddScalar", z, 1, 1), turn.op("ScalarAdd", number, 1)
        turn.finish(turn.call(test.name, *following))
        end.finish(last)
        return main.call(test.name, x, 0)

    assert nn.GraphCell(ms.load(built(tmp_path, body)))(ops.zeros(2)).tolist() == [200_000] * 2


def test_a_long_chain_of_decided_branches_is_no_recursion(tmp_path):
    def body(main, x):
        last = FunctionBuilder(main.model, "last")
        following = last.finish(last.op("Neg", last.input(VECTOR)))
        for _ in range(1500):
            link = FunctionBuilder(main.model, "link")
            following = link.finish(link.choose(True, following, last.name, [link.input(VECTOR)]))
        return main.call(following, x)

    assert nn.GraphCell(ms.load(built(tmp_path, body)))(ops.ones(2)).tolist() == [-1, -1]


def test_arguments_are_checked(tmp_path):
    with pytest.raises(ValueError, match="existing file"):
        ms.load(tmp_path / "a.mindir")
    with pytest.raises(NotImplementedError, match="encrypted"):
        ms.train.load(FILES / "mindspore/lenet.mindir", dec_key=bytes(16))
    with pytest.raises(TypeError, match="'graph' must come from 'load'"):
        nn.GraphCell("a.mindir")
