"""Sporule's side of the races, in GRAPH_MODE. In bfloat16, training uses mixed precision."""

import itertools
from functools import partial

import sporule
from benchmarks.contenders.with_sporule import SporuleOps, SporuleRunner
from sporule import Tensor, amp


def repeat(step, count):
    for _ in range(count):
        results = step()
    sporule.runtime.synchronize()
    return results if isinstance(results, tuple) else (results,)


def to_numpy(tensor):
    return tensor.float().asnumpy()


def kernels(job, dtype):
    def step_of(kernel):
        arrays = [Tensor(array, dtype) for array in kernel.arrays]
        ops, count = SporuleOps(trains=False), kernel.differentiated

        @sporule.jit
        def step(*arrays):
            if not count:
                return kernel.function(ops, *arrays)
            out, backward = sporule.vjp(
                lambda *given: kernel.function(ops, *given, *arrays[count:]), *arrays[:count]
            )
            return backward(out)

        return partial(step, *arrays)

    return {kernel.title: step_of(kernel) for kernel in job}


def training(job, dtype):
    runner = SporuleRunner(job)
    if dtype != sporule.float32:
        amp.auto_mixed_precision(runner.network, "auto", dtype)
    return {job.title: partial(runner.step, *runner.inputs)}


def generation(job, dtype):
    from examples.chat import Llama

    network, tokens = Llama(job.config | {"dtype": dtype}, job.places), job.tokens()
    parameters = dict(network.parameters_and_names())
    for name, array in job.weights().items():
        parameters[name].set_data(Tensor(array, dtype))
    positions = itertools.cycle(range(job.prompt, job.places))

    def take(start, count):
        logits = network(Tensor([tokens[start : start + count]]), sporule.mutable(start))
        logits.asnumpy()
        return logits

    return dict(zip(job.titles, [partial(take, 0, job.prompt), lambda: take(next(positions), 1)]))


def steps(kind, job, precision, mode):
    config = {"matmul_allow_tf32": precision == "tf32"}
    sporule.set_context(mode=sporule.GRAPH_MODE, device_target="GPU", gpu_config=config)
    return globals()[kind](job, sporule.bfloat16 if precision == "bfloat16" else sporule.float32)
