"""Count how each workload's steps would be shared among many threads. Nothing is timed.

A step's cost is its operations, and some for each byte that it moves. "Efficiency" is the share of
the threads' time that would be work, if all of a step's tasks cost the same.
"""

import argparse
from typing import NamedTuple

from benchmarks.contenders import with_sporule
from benchmarks.workloads import WORKLOADS
from sporule_runtime.abi import Step
from sporule_runtime.timeline import Work

OPERATIONS_FOR_A_BYTE = 4


class Share(NamedTuple):
    cost: float
    tasks: int
    work: Work

    def time(self, threads: int) -> float:
        return self.cost * -(-self.tasks // threads) / self.tasks


def shares_of(name: str, threads: int) -> list[Share]:
    """Each step of the workload's program, with its share of the whole cost."""
    _, runner = next(with_sporule.variants(WORKLOADS[name], "graph", threads, "CPU"))
    runner.run(1)
    (plan,) = vars(runner.step)["_traces"].plans()
    table = plan.executable.bind([x.shape for x in plan.graph.inputs]).table
    found = []
    for step, describe in zip(table.steps.tolist(), table.program.descriptions):
        if describe and step[Step.ITEMS]:
            work = describe({})
            cost = work.operations + OPERATIONS_FOR_A_BYTE * work.nbytes
            found.append(Share(cost, -(-step[Step.ITEMS] // step[Step.GRAIN]), work))
    total = sum(share.cost for share in found)
    return [share._replace(cost=share.cost / total) for share in found]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.cores", description=__doc__)
    models = [name for name, workload in WORKLOADS.items() if workload.starts_cold]
    parser.add_argument("workloads", nargs="*", default=models)
    parser.add_argument("--threads", type=int, default=32)
    parser.add_argument("--steps", type=int, default=0, help="also list the most wasteful steps")
    arguments = parser.parse_args()
    threads = arguments.threads
    print(f"{'Workload':20}{'Efficiency':>12}{'On all threads':>16}{'Largest serial step':>22}")
    for name in arguments.workloads:
        shares = shares_of(name, threads)
        efficiency = 1 / threads / sum(share.time(threads) for share in shares)
        spread = sum(share.cost for share in shares if share.tasks >= threads)
        serial = max((share.cost for share in shares if share.tasks == 1), default=0)
        print(f"{name:20}{efficiency:12.0%}{spread:16.0%}{serial:22.2%}", flush=True)
        shares.sort(key=lambda share: share.cost / threads - share.time(threads))
        for cost, tasks, work in shares[: arguments.steps]:
            print(f"    {cost:.2%} in {tasks} tasks: {work.kind} {work.shape} {work.operators}")


if __name__ == "__main__":
    main()
