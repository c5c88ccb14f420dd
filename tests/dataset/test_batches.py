"""Padding, buckets and `flat_map`. The expected batches are those that MindSpore 2.10 gives."""

import numpy as np
import pytest

from sporule import dataset


def counting(*lengths):
    return dataset.GeneratorDataset([np.arange(1, n + 1) for n in lengths], "a", shuffle=False)


def pairs():
    rows = [(np.arange(1, n + 1), np.arange(n, dtype=np.float32)) for n in (1, 3, 2)]
    return dataset.GeneratorDataset(rows, ["a", "b"], shuffle=False)


def column(data, place=0):
    return [row[place].tolist() for row in data.create_tuple_iterator(output_numpy=True)]


@pytest.mark.parametrize(
    ("pad_info", "expected"),
    [
        ({}, [[[1, 0, 0], [1, 2, 3]], [[1, 2]]]),
        ({"a": None}, [[[1, 0, 0], [1, 2, 3]], [[1, 2]]]),
        ({"a": ([None], None)}, [[[1, 0, 0], [1, 2, 3]], [[1, 2]]]),
        ({"a": (None, 9)}, [[[1, 9, 9], [1, 2, 3]], [[1, 2]]]),
        ({"a": ([], 9)}, [[[1, 9, 9], [1, 2, 3]], [[1, 2]]]),
        ({"a": ([2], 9)}, [[[1, 9], [1, 2]], [[1, 2]]]),
        ({"a": ([4], -1.7)}, [[[1, -1, -1, -1], [1, 2, 3, -1]], [[1, 2, -1, -1]]]),
    ],
)
def test_padded_batches(pad_info, expected):
    data = counting(1, 3, 2).padded_batch(2, pad_info=pad_info)
    assert column(data) == expected and (len(data), data.get_batch_size()) == (2, 2)


def test_every_axis_and_type_is_padded():
    rows = [(np.ones((n, 3 - n), np.float32), n, np.array(["bb", "c"][:n])) for n in (1, 2)]
    data = dataset.GeneratorDataset(rows, ["a", "b", "c"], shuffle=False)
    batches = data.padded_batch(2, pad_info={})
    assert column(batches) == [[[[1, 1], [0, 0]], [[1, 0], [1, 0]]]]
    assert column(batches, 1) == [[1, 2]] and column(batches, 2) == [[["bb", ""], ["bb", "c"]]]
    assert batches.output_types()[:2] == [np.float32, np.int64]
    words = data.project(["b", "c"]).padded_batch(2, pad_info={"c": ([2], "<pad>")})
    assert column(words, 1) == [[["bb", "<pad>"], ["bb", "c"]]] and column(words) == [[1, 2]]


LENGTHS = 1, 5, 2, 7, 3, 4, 1, 9


@pytest.mark.parametrize(
    ("arguments", "lengths", "widths"),
    [
        (([3, 6], [2, 2, 3]), [[1, 2], [5, 3], [1], [4], [7, 9]], [2, 5, 1, 4, 9]),
        (([3, 6], [2, 2, 3], None, None, False, True), [[1, 2], [5, 3]], [2, 5]),
        (
            ([3, 10], [2, 3, 3], None, {"a": ([None], -1)}, True),
            [[1, 2], [5, 7, 3], [1], [4, 9]],
            [2, 9, 2, 9],
        ),
        (
            ([3, 10], [2, 3, 3], None, {"a": (None, -1)}, True),
            [[1, 2], [5, 7, 3], [1], [4, 9]],
            [2, 7, 1, 9],
        ),
        (
            ([3, 6], [2, 3, 3], None, {"a": ([4], -1)}, True),
            [[1, 2], [4, 3, 4], [1], [4, 4]],
            [4, 4, 4, 4],
        ),
    ],
)
def test_buckets(arguments, lengths, widths):
    data = counting(*LENGTHS).bucket_batch_by_length(["a"], *arguments)
    batches = column(data)
    assert [list(map(max, batch)) for batch in batches] == lengths and len(data) == len(lengths)
    assert [len(batch[0]) for batch in batches] == widths


def test_a_function_may_give_the_length():
    data = pairs().bucket_batch_by_length(["a", "b"], [4], [2, 2], lambda a, b: len(a) + len(b))
    assert column(data, 1) == [[[0, 1, 2], [0, 1, 0]], [[0]]]


def test_flat_map():
    data = counting(1, 3, 2).flat_map(lambda a: dataset.NumpySlicesDataset(a, shuffle=False))
    assert column(data) == [1, 1, 2, 3, 1, 2] and len(data) == 6
    many = counting(*[1] * 1500).flat_map(dataset.NumpySlicesDataset)
    assert column(many.batch(1500)) == [[1] * 1500]


def padded(**pad_info):
    return pairs().padded_batch(2, pad_info=pad_info or None)


def bucketed(*arguments):
    return pairs().bucket_batch_by_length(*arguments)


@pytest.mark.parametrize(
    ("error", "words", "make"),
    [
        (RuntimeError, "sample 1.*'a' has the shape", padded),
        (RuntimeError, "sample 1.*'b' has the shape", lambda: padded(a=([4], 0))),
        (RuntimeError, "'a' has 1 axes", lambda: padded(a=([4, 2], 0), b=None)),
        (RuntimeError, "cannot be padded with 'x'", lambda: padded(a=([4], "x"), b=None)),
        (ValueError, "pad_info.*'z'", lambda: padded(z=None)),
        (ValueError, "pad_info", lambda: padded(a=([0], 0))),
        (ValueError, "pad_info.*pair", lambda: padded(a=4)),
        (ValueError, "element_length_function", lambda: bucketed(["a", "b"], [4], [2, 2])),
        (ValueError, "increasing", lambda: bucketed("a", [4, 4], [2, 2, 2])),
        (ValueError, "one more", lambda: bucketed("a", [4], [2])),
        (RuntimeError, "sample 0.*length is -1", lambda: bucketed("a", [4], [2, 2], lambda _: -1)),
        (
            RuntimeError,
            "sample 1.*beyond the last",
            lambda: bucketed("a", [3], [2, 2], None, {"a": ([None], 0), "b": None}, True),
        ),
        (TypeError, "gives a Dataset", lambda: pairs().flat_map(lambda a, b: a)),
        (ValueError, "no rows", lambda: pairs().skip(3).flat_map(dataset.NumpySlicesDataset)),
    ],
)
def test_what_cannot_be_done_is_refused(error, words, make):
    with pytest.raises(error, match=words):
        column(make())
