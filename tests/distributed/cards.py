"""Which cards a rank opens, on a machine whose fake driver has two."""

import functools
import os

import sporule
from sporule import communication
from sporule_runtime.cuda import choice, driver
from tests.gpu.fake_driver import FakeDriver


def opened_by(*steps):
    """The cards that a new process opens in these steps. The last must be the one in use."""
    sporule.set_context(device_target="CPU", device_id=0)
    fake = FakeDriver({})
    fake.cards, choice.local_rank = 2, None
    driver._bindings, choice._card = lambda: fake, functools.cache(driver.Card)
    for step in steps:
        step()
    assert sporule.Tensor(1).device == f"GPU:{fake.opened[-1]}"
    return fake.opened


def check_all():
    os.environ["SPORULE_GPU"] = "require"
    use_gpu, init = functools.partial(sporule.set_device, "GPU"), communication.init
    before_init = opened_by(use_gpu, init)
    own = [communication.get_local_rank() % 2]
    assert before_init == opened_by(init, use_gpu) == opened_by(use_gpu, init, use_gpu) == own
    assert opened_by(functools.partial(use_gpu, 1), init) == [1]
    # Other launchers say nothing, so the rank is known only from `init`.
    for variable in choice._LOCAL_RANKS:
        os.environ.pop(variable, None)
    assert opened_by(init, use_gpu) == opened_by(use_gpu, init)[-1:] == own
