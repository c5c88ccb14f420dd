"""Time ResNet-20 on two ranks of one core each: unconnected, on MPI, and under PyTorch's DDP."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import worker
from benchmarks.workloads import WORKLOADS

RANKS, ROUNDS, STEPS = 2, 21, 4


def runners(rank: int, meeting_place: str) -> dict:
    import torch

    import sporule as ms
    from benchmarks.contenders import with_sporule, with_torch

    def make(module, mode):
        return next(module.variants(WORKLOADS["resnet20"], mode, 1, "CPU"))[1]

    alone = make(with_sporule, "graph")
    ms.communication.init()
    ms.set_auto_parallel_context(parallel_mode=ms.ParallelMode.DATA_PARALLEL, gradients_mean=True)
    torch.distributed.init_process_group(
        "gloo", f"file://{meeting_place}", rank=rank, world_size=RANKS
    )
    peer = make(with_torch, "eager")
    peer.step = torch.nn.parallel.DistributedDataParallel(
        peer.network, gradient_as_bucket_view=True
    )
    return {"Sporule": make(with_sporule, "graph"), "Unconnected": alone, "PyTorch on Gloo": peer}


def each_rank(meeting_place: str) -> None:
    from mpi4py.MPI import COMM_WORLD as world

    os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[world.rank]])
    contenders = runners(world.rank, meeting_place)
    rounds = {name: [] for name in contenders}
    for runner in contenders.values():
        runner.run(3)
    for _ in range(ROUNDS):
        for name, runner in contenders.items():
            time.sleep(0.1)
            world.Barrier()
            seconds = world.allgather(worker.seconds_per_step(runner, STEPS))
            rounds[name].append(sum(WORKLOADS["resnet20"].input_shape[0] / x for x in seconds))
    for name, rates in rounds.items() if world.rank == 0 else ():
        ratio = statistics.median(ours / rate for ours, rate in zip(rounds["Sporule"], rates))
        print(f"{name}: {statistics.median(rates):.0f} images a second. Sporule: {ratio:.2f}x")


if __name__ == "__main__" and sys.argv[1:]:
    each_rank(sys.argv[1])
elif __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        launcher = [Path(sys.executable).with_name("mpiexec"), "-n", str(RANKS)]
        command = [*launcher, sys.executable, "-m", __spec__.name, Path(folder, "meeting")]
        subprocess.run(command, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, check=True)
