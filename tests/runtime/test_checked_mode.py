"""The checked mode must catch what it is for. Each case misleads a kernel about its sizes."""

from tests.fresh_process import run_code

PROGRAM = """
    import numpy as np
    import pytest

    import sporule as ms
    from sporule import Tensor, ops
    from sporule_compiler.codegen.backend import Binding
    from sporule_compiler.codegen.cpu import blocking
    from sporule_compiler.schedule.nest import Buffer

    def ones(*shape):
        return Tensor(np.ones(shape, np.float32))

    def strays(function, *inputs, words):
        with pytest.raises(AssertionError, match=f"strayed to {words}"):
            ms.jit(lambda *inputs: function(*inputs))(*inputs)

    centred = lambda x: x - x.mean(0)
    assert ms.jit(centred)(ones(5, 7)).asnumpy().tolist() == [[0] * 7] * 5
    assert (ones(5, 3) @ ones(3, 19)).asnumpy().tolist() == [[3] * 19] * 5

    with pytest.MonkeyPatch.context() as patch:
        words = Binding.words
        longer = lambda *given: [words(*given)[0] + 1, *words(*given)[1:]]
        patch.setattr(Binding, "words", longer)
        strays(ops.relu, ones(3), words="bytes 0 to 16 of a buffer of 12.*ReLU")
        strays(ops.relu, ones(256), words="bytes 1024 to 1028 of a buffer of 1024")
        strays(lambda x: x[::2] + 1, ones(6), words="bytes 0 to 28 of a buffer of 24")

    with pytest.MonkeyPatch.context() as patch:
        nbytes = Buffer.nbytes.fget
        patch.setattr(Buffer, "nbytes", property(lambda buffer: nbytes(buffer) - 4))
        twice = lambda x, y: (x * 2) @ y
        strays(twice, ones(1, 7), ones(7, 2), words="bytes 0 to 28 of a buffer of 24")

    with pytest.MonkeyPatch.context() as patch:
        launch = blocking.Product.launch
        cramped = lambda *a, **k: launch(*a, **k)._replace(scratch_bytes=64)
        patch.setattr(blocking.Product, "launch", cramped)
        strays(ops.matmul, ones(5, 3), ones(3, 19), words="bytes")
"""


def test_stray_loads_and_stores_are_caught():
    run_code(PROGRAM, SPORULE_CHECKED=1)
