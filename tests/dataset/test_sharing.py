"""No two columns, rows or epochs share an array, with each other or with the user."""

import numpy as np
import pytest

from sporule import Tensor, dataset
from sporule.dataset import transforms, vision


def table():
    return dataset.NumpySlicesDataset(np.array([[1, 2], [3, 4]]), "x", shuffle=False)


def rows(data):
    return [
        [x.tolist() for x in row] for row in list(data.create_tuple_iterator(output_numpy=True))
    ]


def spoil(x, *others):
    x[0] = 0
    return (x, *others)


@pytest.mark.parametrize("twice", [lambda x: (x, x), lambda x: (x[:], x), transforms.Duplicate()])
def test_columns_are_apart(twice):
    expected = [[[0, 2], [1, 2]], [[0, 4], [3, 4]]]
    assert rows(table().map(twice, "x", ["a", "b"]).map(spoil, "a")) == expected
    assert rows(table().map([twice, spoil], "x", ["a", "b"])) == expected
    assert rows(table().map(spoil, ["x", "x"], ["a", "b"])) == expected


@pytest.mark.parametrize("kind", [np.array, Tensor, list])
def test_a_users_table_is_never_written(kind):
    own = kind([5, 6])
    for data in (table().map(lambda _: own).map(spoil), table().map([lambda _: own, spoil])):
        assert rows(data.repeat(2)) == [[[0, 6]]] * 4
    for (row,) in table().map(lambda _: own).create_tuple_iterator(output_numpy=True):
        row[:] = 0
    assert np.asarray(own).tolist() == [5, 6]


def test_a_function_may_reuse_its_result():
    buffer = np.zeros(2, int)

    class Doubled(vision.Decode):
        def __call__(self, x):
            return np.multiply(x, 2, out=buffer)

    assert rows(table().map(Doubled()).batch(2)) == [[[[2, 4], [6, 8]]]]
    batches = table().batch(1, per_batch_map=lambda x, _: ([Doubled()(x[0])],))
    assert rows(batches) == [[[[2, 4]]], [[[6, 8]]]]


def test_a_predicate_changes_no_row():
    assert rows(table().filter(spoil)) == rows(table())


@pytest.mark.parametrize("once", [False, True])
def test_the_arrays_inside_a_ragged_value_are_copied(once):
    ragged = np.array([np.ones(1), np.ones(2)], object)

    def bump(x):
        x[0][0] += 1
        return x[0]

    data = dataset.GeneratorDataset(iter([ragged]) if once else [ragged], "x")
    assert rows(data.repeat(2).map(bump)) == [[[2]]] * 2 and ragged[0] == 1


def test_decrypted_bytes_are_copied(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/a.png").touch()
    own = bytearray(b"ab")
    assert (
        rows(dataset.ImageFolderDataset(tmp_path, decrypt=lambda _: own).map(spoil))[0][0][0] == 0
    )
    assert own == b"ab"
