"""Ctrl-C always arrives, and leaves the process fit for use."""

from tests.fresh_process import run_code


def test_an_interrupt_at_any_moment_arrives_and_breaks_nothing():
    run_code("""
        import itertools, signal, sys, time
        import numpy as np
        import sporule as ms
        from sporule import nn, ops

        network = nn.SequentialCell(nn.Dense(32, 32, "ones", "zeros"), nn.ReLU())
        sizes, lost = itertools.cycle(range(33, 600)), []
        sys.unraisablehook = lost.append
        signal.signal(signal.SIGALRM, signal.default_int_handler)

        def eagerly():
            return ms.grad(network)(ops.ones((next(sizes), 32)))

        def in_a_new_graph():
            return ms.jit(ms.grad(lambda x: network(x) * x[x > 0].max()))(ops.ones((2, 32)))

        for run, longest in ((eagerly, 0.004), (in_a_new_graph, 0.02)):
            run()
            for delay in np.linspace(1e-5, longest, 150):
                try:
                    signal.setitimer(signal.ITIMER_REAL, delay)
                    while not lost:
                        run()
                except KeyboardInterrupt as interrupt:
                    kept = interrupt  # As a notebook does.
                assert not lost, lost[0]
                assert network(ops.ones((1, 32))).asnumpy()[0, 0] == 32
            assert run().asnumpy().min() >= 32
    """)


def test_an_interrupt_waits_for_the_compiler(tmp_path):
    code = """
        import signal, sys
        from sporule import ops

        def interrupt(event, arguments):
            if event == "import" and arguments[0] == "numba.core.types":
                signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.addaudithook(interrupt)
        try:
            ops.ones(2)
        except KeyboardInterrupt:
            print((ops.ones(2) * 3).tolist())
    """
    assert run_code(code, SPORULE_CACHE_DIR=tmp_path) == "[3.0, 3.0]\n"
