import pytest
from mindspore.parallel._auto_parallel_context import auto_parallel_context
from mindspore.parallel._utils import _get_device_num, _get_gradients_mean, _get_parallel_mode
from mindspore.train.model import ParallelMode

import mindspore as ms
from mindspore import context, nn


@pytest.fixture(autouse=True)
def _reset():
    yield
    context.reset_auto_parallel_context()


def current():
    return _get_parallel_mode(), _get_gradients_mean(), _get_device_num()


def test_settings_are_read_back_and_reset():
    ms.set_auto_parallel_context(
        parallel_mode=ParallelMode.DATA_PARALLEL, gradients_mean=True, device_num=8
    )
    auto_parallel_context().set_all_reduce_fusion_split_indices([85, 160], "hccl_world_groupsum1")
    assert current() == ("data_parallel", True, 8)
    assert ms.get_auto_parallel_context("all_reduce_fusion_config") == [85, 160]
    assert auto_parallel_context().get_device_num() == 8
    ms.reset_auto_parallel_context()
    assert current() == ("stand_alone", False, 1)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"parallel_mode": ParallelMode.AUTO_PARALLEL}, ValueError, "DATA_PARALLEL"),
        ({"parallel_mode": ParallelMode.SEMI_AUTO_PARALLEL}, ValueError, "DATA_PARALLEL"),
        ({"parallel_mode": ParallelMode.HYBRID_PARALLEL}, ValueError, "DATA_PARALLEL"),
        ({"pipeline_stages": 2}, ValueError, "DATA_PARALLEL"),
        ({"parallel_mode": "data"}, ValueError, "parallel_mode"),
        ({"device_num": "8"}, TypeError, "device_num"),
        ({"gradient_mean": True}, ValueError, "gradients_mean"),
    ],
)
def test_a_refused_call_changes_nothing(settings, error, message):
    with pytest.raises(error, match=message):
        ms.set_auto_parallel_context(gradients_mean=True, **settings)
    assert current() == ("stand_alone", False, 1)


def test_a_parallel_step_needs_init():
    ms.set_auto_parallel_context(parallel_mode=ParallelMode.DATA_PARALLEL)
    network = nn.Dense(2, 2)
    with pytest.raises(RuntimeError, match=r"communication\.init"):
        nn.TrainOneStepCell(network, nn.SGD(network.trainable_params()))


def test_a_process_outside_a_job_is_the_only_rank():
    assert (ms.mint.distributed.get_rank(), ms.mint.distributed.get_world_size()) == (0, 1)
