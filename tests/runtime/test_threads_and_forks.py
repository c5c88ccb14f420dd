import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import sporule
from sporule import Tensor
from tests.fresh_process import run_code
from tests.runtime.networks import IMAGES, bits, make_network, predict


def together(*tasks):
    barrier = threading.Barrier(len(tasks))

    def run(task):
        barrier.wait()
        return task()

    with ThreadPoolExecutor(len(tasks)) as executor:
        return list(executor.map(run, tasks))


def test_two_threads_share_a_cell_from_its_first_call(use_threads, mode):
    use_threads(2)
    expected, network = predict(make_network()), make_network()

    def work(first):
        for start in range(first, 60, 2):
            count = (7, 64, 1)[start // 2 % 3]
            found = predict(network, start, count)
            np.testing.assert_array_equal(found, expected[start : start + count])

    together(lambda: work(0), lambda: work(1))


def test_two_threads_differentiate_one_cell(mode):
    network = make_network()[6:]
    differentiate = sporule.grad(network, None, network[-2].weight)
    inputs = [Tensor(IMAGES[start : start + 7].reshape(7, -1)[:, :528]) for start in (0, 7)]
    found = together(*(lambda x=x: [differentiate(x) for _ in range(10)] for x in inputs))
    for x, gradients in zip(inputs, found):
        assert {bits(gradient).tobytes() for gradient in gradients} == {
            bits(differentiate(x)).tobytes()
        }


def test_the_pool_can_be_resized_during_a_call(use_threads, mode):
    network = make_network()
    expected = predict(network)

    def resize():
        for threads in (2, 3, 1) * 4:
            use_threads(threads)
            predict(network, count=7)

    results, _ = together(lambda: [predict(network) for _ in range(12)], resize)
    assert all(np.array_equal(result, expected) for result in results)


def test_a_forked_child_computes(mode):
    run_code(f"""
        import multiprocessing
        import threading

        import sporule
        from tests.runtime.networks import make_network, predict

        def work(_):
            same = [(predict(cell) == expected).all() for cell in (network, make_network())]
            return same, threading.active_count()

        sporule.set_context(mode={mode}, runtime_num_threads=2)
        network = make_network()
        expected = predict(network)
        with multiprocessing.get_context("fork").Pool(2) as children:
            assert children.map_async(work, range(2)).get(120) == [([True, True], 2)] * 2
        assert (predict(network) == expected).all()
    """)
