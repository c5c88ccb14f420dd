import pytest

import sporule


@pytest.fixture
def use_threads():
    before = sporule.get_context("runtime_num_threads")
    yield lambda count: sporule.set_context(runtime_num_threads=count)
    sporule.set_context(runtime_num_threads=before)
