import io
import struct

import numpy as np
import pytest
from PIL import Image
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import masked_crc32c

from sporule import Tensor, dataset, grad, nn, ops, train


def written(folder):
    (path,) = folder.iterdir()
    stream, values = io.BytesIO(path.read_bytes()), []
    while head := stream.read(12):
        size, checksum = struct.unpack("<QI", head)
        data = stream.read(size)
        assert checksum == masked_crc32c(head[:8])
        assert stream.read(4) == struct.pack("<I", masked_crc32c(data))
        values += Event.FromString(data).summary.value
    return values


def summary_of(folder, plugin, value):
    with train.SummaryRecord(folder) as record:
        record.add_value(plugin, "name", value)
        record.record(1)
    return written(folder)[0]


@pytest.mark.parametrize(
    ("levels", "drawn"),
    [
        (np.uint8([0, 1, 200]), [0, 1, 200]),
        (np.float16([0, 0.2, 1]), [0, 51, 255]),
        (np.float32([0, 10, 200]), [0, 10, 200]),
        (np.int32([5, 10, 255]), [5, 10, 255]),
        (np.uint16([0, 257, 65535]), [0, 1, 255]),
        (np.float32([-1, -0.6, 1]), [0, 51, 255]),
        (np.float32([np.nan, 0.2, np.inf]), [0, 51, 255]),
        (np.array([False, True, True]), [0, 255, 255]),
    ],
)
def test_a_picture_keeps_its_levels(tmp_path, levels, drawn):
    found = summary_of(tmp_path, "image", Tensor(levels.reshape(1, 1, 1, 3)))
    assert (
        np.array(Image.open(io.BytesIO(found.image.encoded_image_string)))[0, :, 0].tolist()
        == drawn
    )


@pytest.mark.parametrize("finite", [[], [-2, 0, 3], [1e30]])
def test_a_histogram_counts_what_is_finite(tmp_path, finite):
    with pytest.warns(UserWarning, match="leaves out 2 of"):
        found = summary_of(tmp_path, "histogram", [np.nan, -np.inf, *finite]).histo
    assert (found.num, sum(found.bucket), found.sum) == (len(finite), len(finite), sum(finite))


def test_each_event_is_in_the_file_once_recorded(tmp_path):
    record = train.SummaryRecord(tmp_path)
    for step in range(20):
        record.add_value("scalar", "figure", step)
        record.record(step)
        assert written(tmp_path)[-1].simple_value == step


@pytest.mark.parametrize("plugin", ["scalar", "image"])
def test_a_value_of_the_wrong_shape_costs_no_other(tmp_path, plugin):
    with train.SummaryRecord(tmp_path) as record:
        record.add_value("scalar", "good", 1)
        with pytest.raises(ValueError, match=r"shape \(2, 2\)"):
            record.add_value(plugin, "bad", np.ones((2, 2)))
        record.record(1)
    assert [value.tag for value in written(tmp_path)] == ["good"]


def test_a_file_keeps_to_its_size(tmp_path):
    with train.SummaryRecord(tmp_path, max_file_size=100) as record:
        record.add_value("scalar", "first", 1)
        assert record.record(1)
        record.add_value("scalar", "second", 2)
        with pytest.warns(UserWarning, match="max_file_size"):
            assert not record.record(2)
    assert [value.tag for value in written(tmp_path)] == ["first"]


def test_a_collector_writes_what_was_asked_for(tmp_path):
    layer, rows = nn.Dense(2, 1), np.ones((4, 2), np.float32)
    model = train.Model(layer, nn.MSELoss(), nn.Momentum(layer.trainable_params(), 0.1, 0.9))
    wanted = {"collect_metric": False, "histogram_regular": ".*weight"}
    collector = train.SummaryCollector(tmp_path, collect_specified_data=wanted)
    model.train(1, dataset.NumpySlicesDataset((rows, rows[:, :1])).batch(4), collector)
    assert [(value.tag, value.histo.num) for value in written(tmp_path)] == [("weight", 2)]


def test_summary_ops_reach_the_next_record(tmp_path, mode):
    class Network(nn.Cell):
        def construct(self, x):
            ops.ScalarSummary()("total", x.sum())
            ops.HistogramSummary()("spread", x)
            ops.ImageSummary()("picture", x.reshape(1, 1, 1, 2))
            ops.TensorSummary()("all", x)
            return x * x

    slope = grad(Network())
    with train.SummaryRecord(tmp_path) as record:
        for step in (1, 2):
            assert slope(Tensor([0.25, 0.5]) * step).tolist() == [step / 2, step]
            record.record(step)
        record.record(3)
    values = written(tmp_path)
    assert [x.simple_value for x in values if x.tag == "total"] == [0.75, 1.5]
    last = {x.tag: x for x in values}
    assert (len(values), last["spread"].histo.num, last["picture"].image.height) == (8, 2, 1)
    assert list(last["all"].tensor.double_val) == [0.5, 1]
    with pytest.raises(ValueError, match="'value'"):
        ops.ScalarSummary()("total", Tensor([1.0, 2.0]))
