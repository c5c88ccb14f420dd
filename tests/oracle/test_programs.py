"""Layers, optimizers, `Model` and datasets give what real MindSpore gave."""

import numpy as np
import pytest

from .programs import EXPECTED, PROGRAMS

with np.load(EXPECTED) as stored:
    RESULTS = {}
    for path, values in stored.items():
        program, key = path.rsplit("/", 1)
        RESULTS.setdefault(program, {})[key] = values


@pytest.mark.parametrize("name", PROGRAMS)
def test_results_are_mindspores(name, mode):
    found = {key: np.asarray(x) for key, x in PROGRAMS[name]().items()}
    assert sorted(found) == sorted(RESULTS[name])
    for key, expected in RESULTS[name].items():
        if expected.dtype.kind == "f":
            assert found[key].shape == expected.shape, key
            np.testing.assert_allclose(found[key], expected, 2e-4, 2e-5, err_msg=key)
        else:
            np.testing.assert_array_equal(found[key], expected, key, strict=True)
