"""Every op record exports and agrees in ONNX Runtime, apart from those that the manual lists."""

import re
from pathlib import Path

import pytest

from tests.ops.harness import Case
from tests.ops.records import RECORDS
from tests.ops.test_records import other_dtypes
from tests.train.onnx_sweep import check_case

MANUAL = (Path(__file__).parents[2] / "docs/onnx.md").read_text("utf-8")
# A refusal has one of these causes, and the last two have the op and the line that called it.
REFUSAL = re.compile(
    r"For 'export', the network must return a Tensor"
    r"|For .*'\w+', .*(NumPy or SciPy cannot be exported|draw at random).*harness.py:\d+"
)
# These become ops whose results at NaN and infinity are the runtime's own, as the manual says.
RUNTIMES_EDGES = {"GeLU", "gelu", "MaxPool", "nn.MaxPool2d", "max_pool2d"}
# The records of private ops go by a layer that uses them.
LAYERS = {
    "_ops.neural.convolution._convolve_transposed": "nn.Conv1dTranspose",
    "_ops.neural.recurrent._recurrent": "nn.LSTM",
    "_ops.neural.recurrent._recurrent_step": "nn.LSTMCell",
}


def title_of(record):
    name = LAYERS.get(record.name, record.name)
    return re.sub(r"^\.", "Tensor.", name.removeprefix("ops.operations._grad_ops."))


def listed_under(heading):
    """The names in the last column of a section's table."""
    section = MANUAL.split(f"# {heading}\n")[1].split("\n#")[0]
    cells = re.findall(r"\| ([^|]*) \|$", section, re.MULTILINE)
    return set(re.findall(r"`(.*?)`", "".join(cells)))


LEFT_OUT, FIXED = listed_under("What is left out"), listed_under("Axes that must be fixed")
TITLES = list(dict.fromkeys(map(title_of, RECORDS)))


def cases_of(record, exhaustive):
    """Each case, and whether its axes are dynamic."""
    first, *_ = record.dtypes
    for sample in record.samples:
        yield from ((Case(record, sample, first), is_dynamic) for is_dynamic in (False, True))
    for dtype in other_dtypes(record, exhaustive):
        yield Case(record, record.samples[0], dtype), False
    for dtype in (first, *other_dtypes(record, exhaustive=False)):
        if dtype in record.edges and record.name not in RUNTIMES_EDGES:
            yield Case(record, record.samples[0], dtype, edge_share=0.3), False


def test_the_manual_lists_only_ops_that_exist():
    assert LEFT_OUT and FIXED and set(TITLES) >= LEFT_OUT | FIXED


@pytest.mark.parametrize("title", TITLES)
def test_an_op_agrees_or_is_listed(title, tmp_path, request):
    is_refused = has_fixed_axes = False
    for record in (record for record in RECORDS if title_of(record) == title):
        for case, is_dynamic in cases_of(record, request.config.getoption("exhaustive")):
            try:
                has_fixed_axes |= bool(check_case(case, tmp_path, is_dynamic))
            except (NotImplementedError, ValueError) as error:
                assert REFUSAL.match(str(error)), case
                is_refused = True
    assert (is_refused, has_fixed_axes) == (title in LEFT_OUT, title in FIXED)
