"""A program that was written against a release's public names runs on this source."""

import numpy as np
import pytest

import sporule
from sporule import Tensor, nn, ops, train
from tests.fresh_process import run_code
from tests.releases.promises import RELEASES, Record
from tests.releases.signatures import differences

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture(scope="module")
def first():
    return Record(next(folder for folder in RELEASES if folder.name == "0c6f89f"))


@each_release
def test_every_name_is_there_and_takes_its_old_calls(release):
    broken = list(Record(release).broken_names())
    assert not broken, "\n".join(broken)


@each_release
def test_every_module_path_and_setting_is_there(release):
    run_code(f"""
        from tests.releases.promises import Record

        record = Record({str(release)!r})
        broken = [*record.broken_paths(), *record.broken_settings()]
        assert not broken, "\\n".join(broken)
    """)


def test_calls_that_no_signature_shows():
    values, order = np.arange(6, dtype=np.float32).reshape(2, 3), np.array([[2, 0, 1], [1, 1, 0]])
    x, columns = Tensor(values), Tensor([2, 0])
    assert x.gather(columns, axis=1).tolist() == values[:, [2, 0]].tolist()
    picked = np.take_along_axis(values, order, 1).tolist()
    assert x.gather(1, Tensor(order)).tolist() == picked
    assert x.gather(dim=1, index=Tensor(order)).tolist() == picked
    added = x.index_add(dim=1, index=columns, source=x[:, :2], alpha=2)
    assert added.tolist() == [[2, 1, 2], [11, 4, 11]]
    assert x.var(dim=1, correction=1, keepdim=True).tolist() == [[1], [1]]
    assert [part.shape for part in x.split(split_size=2, dim=1)] == [(2, 2), (2, 1)]
    assert train.LambdaCallback(on_train_epoch_end=len).on_train_epoch_end("ab") == 2


def test_this_source_can_be_recorded_and_keeps_its_own_record(tmp_path):
    run_code(f"""
        from pathlib import Path

        from tests.releases import promises, surface

        folder = Path({str(tmp_path)!r})
        (folder / "surface.txt").write_text("\\n".join(surface.lines()), "utf-8")
        record = promises.Record(folder)
        assert len(record.rows["call"]) > 2000 and ("context", "mode 1") in record.rows["setting"]
        broken = [*record.broken_names(), *record.broken_paths(), *record.broken_settings()]
        assert not broken, "\\n".join(broken)
    """)


@pytest.mark.parametrize(
    ("old", "new", "causes"),
    [
        ("(x, axis=0)", "(x, axis=0, out=None, *, dim=None)", []),
        ("(x, axis)", "(x, axis=0)", []),
        ("(*, axis=...)", "(axis=0)", []),
        ("(*, axis=...)", "(axis)", ["'axis' no longer defaults"]),
        ("(x, /, *, axis=0)", "(input, out=None, axis=0)", []),
        ("(*args, **kwargs)", "(*inputs, name='', **options)", []),
        ("(x, axis=0)", "(input, axis=0)", ["'x' is gone", "'input' is new and has no default"]),
        ("(x, axis=0)", "(x, out=None, axis=0)", ["'axis' is no longer argument 2"]),
        ("(x, axis=0)", "(x, *, axis=0)", ["'axis' is no longer argument 2"]),
        ("(x, axis=0)", "(x, axis=0, /)", ["'x' is gone", "'axis' is gone", "'x' is new"]),
        ("(x, axis=0)", "(x, axis=False)", ["'axis' no longer defaults to 0"]),
        ("(x, axis=0)", "(x, axis)", ["'axis' no longer defaults to 0"]),
        ("(x)", "(x, *, axis)", ["'axis' is new and has no default"]),
        ("(x)", "(*args, **kwargs)", ["'x' is gone"]),
        ("(*shape)", "(dtype=None, *shape)", ["'*shape' starts later"]),
        ("(x, **options)", "(x)", ["'**options' is gone"]),
    ],
)
def test_which_changes_of_a_signature_break_a_call(old, new, causes):
    found = list(differences(old, new))
    assert len(found) == len(causes) and all(map(str.startswith, found, causes)), found


class Reordered(ops.Primitive):
    transpose_b: bool = False
    transpose_a: bool = False

    def compute(self, x, other): ...


def dropout(input, p=0.1, training=True, seed=None): ...


@pytest.mark.parametrize(
    ("owner", "name", "change", "checked", "complaint"),
    [
        (ops, "relu", None, "ops", "ops.relu is gone"),
        (Tensor, "__or__", None, "Parameter", "Parameter.__or__ is gone"),
        (Tensor, "__eq__", None, "Tensor", "Tensor.__eq__ is gone"),
        (nn.Cell, "set_train", None, "nn.Dense", "nn.Dense.set_train is gone"),
        (nn.Dense, "set_train", lambda self: 0, "nn.Dense", "set_train: 'mode' is gone"),
        (nn, "Adam", nn.Dense, "nn.Adam", "nn.Adam is no longer a nn.Optimizer"),
        (ops, "MatMul", Reordered, "ops", "MatMul: 'transpose_a' is no longer argument 1"),
        (ops, "MatMul", Reordered, "ops.MatMul", "__call__: 'other' is new"),
        (ops, "dropout", dropout, "ops", "ops.dropout: 'p' no longer defaults to 0.5"),
        (ops, "maximum", ops.abs, "ops", "ops.maximum: 'other' is gone"),
        (sporule, "GRAPH_MODE", 5, "", "GRAPH_MODE was 0, and is 5"),
    ],
)
def test_a_break_is_found(first, monkeypatch, owner, name, change, checked, complaint):
    assert not any(complaint in line for line in first.broken_under(checked))
    if change is None:
        monkeypatch.delattr(owner, name)
    else:
        monkeypatch.setattr(owner, name, change, raising=False)
    assert any(complaint in line for line in first.broken_under(checked))


def test_a_lost_path_setting_or_variable_is_found(tmp_path):
    lines = (
        "module nn.lost",
        "setting context lost 1",
        "setting context device_id 9",
        "variable X_X",
    )
    (tmp_path / "surface.txt").write_text("\n".join(lines))
    record = Record(tmp_path)
    assert [
        line.partition(":")[0] for line in (*record.broken_paths(), *record.broken_settings())
    ] == [
        "nn.lost is no attribute after `import mindspore`",
        "nn.lost cannot be imported",
        "lost of the context is refused",
        "device_id of the context was 9, and is 0",
        "X_X is no longer read",
    ]
