"""Holds every op to its record.

Compiling kernels takes most of the time, so a plain run picks among samples and dtypes.
`pytest --exhaustive` runs them all.
"""

import re
import zlib

import numpy as np
import pytest

from sporule import Tensor
from sporule._ops import table
from sporule._ops.operator import Operator

from .harness import (
    TENSOR,
    WAYS,
    Case,
    assert_close,
    assert_identical,
    call,
    is_float,
    look_up,
    scattered,
)
from .records import ALL, BOOL, HALVES, RECORDS, SIGNED, UNSIGNED

# These families work on functions, containers, Python's values or chance, and have their own tests.
ELSEWHERE = (
    "sporule._transforms.",
    "sporule._ops.arrays.scalars",
    "sporule._ops.arrays.sparse_formats",
    "sporule._ops.arrays.properties",
    "sporule._ops.random.",
    "sporule._ops.training.collectives",
    "sporule._ops.training.messages",
    "sporule._ops.training.process_groups",
    "sporule._ops.training.summaries",
)


def each_record(condition=lambda record: True):
    chosen = [record for record in RECORDS if condition(record)]
    return pytest.mark.parametrize("record", chosen, ids=[record.name for record in chosen])


def has_gradient(record):
    if record.writes or not record.differentiable or np.float64 not in record.dtypes:
        return False
    return bool(differentiable_cases(record, np.float64, 1))


def cases(record, dtype=None, count=None, **options):
    return [Case(record, x, dtype or record.dtypes[0], **options) for x in record.samples[:count]]


def differentiable_cases(record, dtype, count=None):
    found = cases(record, dtype, count)
    return [case for case in found if any(map(is_float, case.arrays)) and case.cotangents]


def other_dtypes(record, exhaustive):
    """One dtype of each kind. The op's name picks it, so that the table as a whole has them all."""
    if exhaustive:
        return record.dtypes[1:]
    turn = zlib.crc32(record.name.encode())
    kinds = [(np.float32,), (np.float64,), HALVES, SIGNED, UNSIGNED, BOOL]
    choices = [[dtype for dtype in kind if dtype in record.dtypes[1:]] for kind in kinds]
    return [choice[turn % len(choice)] for choice in choices if choice]


def descendants(kind):
    return [x for child in kind.__subclasses__() for x in (child, *descendants(child))]


def assert_right(case, results):
    assert_close(results, case.expected, case, case.record.cancels)


@pytest.fixture
def exhaustive(request):
    return request.config.getoption("exhaustive")


def test_every_public_op_has_a_record():
    names = {name for record in RECORDS for name in (record.name, *record.spellings.split())}
    recorded = [look_up(name) for name in names if name.split(".")[0].isidentifier()]
    rows = [op for op in table.ops() if not op.body.__module__.startswith(ELSEWHERE)]
    public = [x for op in rows for x in op.spellings if x.namespace.startswith("ops")]
    assert len(public) > 700
    assert [spelling.path for spelling in public if spelling.member not in recorded] == []


def test_every_entry_of_the_table_is_reached_by_a_record(monkeypatch):
    """Private entries too, such as those behind indexing. Only a private base may go unused."""
    reached = {look_up(record.name) for record in RECORDS if record.name.isidentifier()}
    apply = Operator._apply

    def note(self, *args):
        reached.add(type(self))
        return apply(self, *args)

    monkeypatch.setattr(Operator, "_apply", note)
    for record in RECORDS:
        for case in cases(record):
            for name in (record.name, *[x for x in record.spellings.split() if x.isidentifier()]):
                case.trace(name)
    unused = [kind for kind in descendants(Operator) if kind not in reached]
    # An entry that only one layer uses is tested with that layer.
    ours = [kind for kind in unused if re.match(r"sporule\.(?!nn\.)", kind.__module__)]
    ours = [
        kind
        for kind in ours
        if not kind.__module__.startswith((*ELSEWHERE[1:], "sporule._transforms.custom_ops"))
    ]
    # Users' ops and kernels, and the link across a pause in gradients, are tested with those.
    users = ".primitive_classes", ".numba_kernels", ".pausing"
    ours = [x for x in ours if not x.__module__.endswith(users)]
    # These serve RowTensor, the optimizers and `quantize`, and are tested with them.
    ours = [kind for kind in ours if not kind.__module__.endswith((".sparse", ".quantization"))]
    assert [x for x in ours if not (x.__name__.startswith("_") and x.__subclasses__())] == []


@each_record()
def test_values_are_right_and_the_modes_agree(record):
    for case in cases(record):
        results = case.forward("pynative")
        assert_right(case, results)
        assert_identical(case.forward("graph"), results, case)


@each_record()
def test_other_dtypes(record, exhaustive):
    for dtype in other_dtypes(record, exhaustive):
        for case in cases(record, dtype, None if exhaustive else 1):
            results = case.forward("pynative")
            assert_right(case, results)
            assert_identical(case.forward("graph"), results, case)


@each_record(lambda record: set(record.dtypes) != set(ALL))
def test_unlisted_dtypes_are_refused(record):
    for dtype in set(ALL) - set(record.dtypes):
        with pytest.raises(TypeError, match=f"got {np.dtype(dtype)}"):
            Case(record, record.samples[0], dtype).forward("pynative")


@each_record(lambda record: record.edges)
def test_edge_values(record, exhaustive):
    dtypes = [record.dtypes[0], *other_dtypes(record, exhaustive)]
    # Many edges meet each other in an elementwise op. Few leave some sums finite.
    for share in (0.8, 0.01):
        for dtype in (dtype for dtype in dtypes if dtype in record.edges):
            (case,) = cases(record, dtype, 1, edge_share=share)
            assert_right(case, case.forward("pynative"))


@each_record()
def test_dynamic_shapes(record):
    for case in cases(record):
        assert_right(case, case.forward("dynamic"))


@each_record()
def test_strided_inputs_are_read_and_written_in_place(record, exhaustive):
    for case in cases(record, count=None if exhaustive else 1):
        views = [scattered(array) for array in case.arrays]
        results = call(case.function(), [Tensor.from_numpy(view) for view in views], "pynative")
        assert_right(case, results)
        assert_identical(views, results + case.arrays[1:] if record.writes else case.arrays, case)


@each_record(lambda record: record.writes)
@pytest.mark.parametrize("way", WAYS)
def test_writes_reach_the_caller(record, way):
    for case in cases(record):
        tensors = [Tensor(array) for array in case.arrays]
        call(case.function(), tensors, way)
        assert_right(case, [tensors[0].asnumpy()])


@each_record(has_gradient)
@pytest.mark.parametrize("way", WAYS)
def test_gradients_match_central_differences(record, way, exhaustive):
    count = None if exhaustive or way == "graph" else 2
    for case in differentiable_cases(record, np.float64, count):
        inputs = filter(is_float, case.arrays)
        found = zip(case.gradients(way), inputs, case.slopes(), strict=True)
        for gradient, array, (positions, slopes) in found:
            assert (gradient.shape, gradient.dtype) == (array.shape, array.dtype), case
            probed = gradient.flat[positions]
            np.testing.assert_allclose(probed, slopes, 1e-6, 1e-6, err_msg=str(case))


@each_record(has_gradient)
def test_float32_gradients_match_float64_ones(record, exhaustive):
    for case in differentiable_cases(record, np.float32, None if exhaustive else 1):
        wide = Case(record, case.sample, np.float64)
        wide.arrays = case.widened()
        expected = [gradient.astype(np.float32) for gradient in wide.gradients("graph")]
        for way in WAYS if exhaustive else ["graph"]:
            assert_close(case.gradients(way), expected, case, cancels=True)


@each_record(lambda record: record.bad)
@pytest.mark.parametrize("way", WAYS)
def test_bad_inputs(record, way):
    for bad in record.bad:
        with pytest.raises(bad.error) as caught:
            Case(record, bad, record.dtypes[0]).forward(way)
        message = str(caught.value)
        # A dynamic size may be refused before it is known, and then its symbol is shown.
        words = [word for word in bad.words if way != "dynamic" or word.isidentifier()]
        assert all(word in message for word in ["For '", *words]), (bad, message)


@each_record(lambda record: record.spellings)
def test_spellings(record):
    for position, case in enumerate(cases(record)):
        expected = case.forward("pynative")
        for name in record.spellings.split():
            if name.startswith(".") and case.outline[0] is not TENSOR:
                continue
            for way in ["pynative"] if position else ["pynative", "graph"]:
                assert_identical(case.forward(way, name), expected, f"{name} for {case}")
