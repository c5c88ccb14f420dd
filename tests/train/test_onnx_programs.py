"""Random programs with branches, loops and writes give NumPy's values in ONNX Runtime."""

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings

from sporule import ops
from tests.capture.test_generated_programs import blocks, compile_program
from tests.train.onnx_sweep import exported


def inputs(rows, columns):
    generator = np.random.default_rng([rows, columns])
    return generator.normal(size=(rows, columns)), generator.normal(size=columns)


def test_generated_programs(tmp_path, pytestconfig):
    @seed(0)
    @settings(
        max_examples=2000 if pytestconfig.getoption("exhaustive") else 60,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(blocks())
    def check(lines):
        program, text = compile_program(lines)
        run = exported(lambda x, y: program(x, y, ops), inputs(3, 4), tmp_path, [[0, 1], [0]])
        for arrays in (inputs(3, 4), inputs(1, 1), inputs(4, 2), inputs(2, 5)):
            np.testing.assert_allclose(
                *run(*arrays), program(*arrays, np), 1e-7, 1e-9, err_msg=text
            )

    check()
